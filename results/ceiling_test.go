package results

import "testing"

func TestCeilings(t *testing.T) {
	infiniBand := func(mbit int, lanes string) RDMAPort {
		return RDMAPort{LinkLayer: "InfiniBand", SpeedMbit: mbit, Lanes: lanes, Interface: "ib0"}
	}
	roce := func(mbit int, face string) RDMAPort {
		return RDMAPort{LinkLayer: "Ethernet", SpeedMbit: mbit, Interface: face}
	}
	on := func(pci PCI) RDMAPort { return RDMAPort{SpeedMbit: 200000, Lanes: "4X HDR", PCI: pci} }
	interfaces := []Interface{
		{Name: "eth0", SpeedMbit: 1000},
		{Name: "eth1", SpeedMbit: 200000, PCI: PCI{SpeedGT: 8, Lanes: 8}},
		{Name: "eth1.7", Kind: "vlan", Parent: "eth1", SpeedMbit: 200000},
		{Name: "bond0", Kind: "bond", SpeedMbit: 400000, BondMembers: []string{"eth1", "eth2"}},
		{Name: "bond0.7", Kind: "vlan", Parent: "bond0", SpeedMbit: 400000},
		{Name: "ib0", Kind: "ipoib", SpeedMbit: 40000},
		{Name: "ib0.8001", Kind: "ipoib", Parent: "ib0", SpeedMbit: 40000},
	}
	for name, c := range map[string]struct {
		port   RDMAPort
		device string
		want   int
	}{
		"SDR, unnamed":         {infiniBand(10000, "4X"), "hca:1", 8000},
		"DDR":                  {infiniBand(20000, "4X DDR"), "hca:1", 16000},
		"QDR":                  {infiniBand(40000, "4X QDR"), "hca:1", 32000},
		"FDR10":                {infiniBand(40000, "4X FDR10"), "hca:1", 40000},
		"FDR":                  {infiniBand(56000, "4X FDR"), "hca:1", 54545},
		"NDR":                  {infiniBand(400000, "4X NDR"), "hca:1", 400000},
		"IPoIB":                {infiniBand(40000, "4X QDR"), "ib0", 32000},
		"an IPoIB partition":   {infiniBand(40000, "4X QDR"), "ib0.8001", 32000},
		"RoCE rounded up":      {roce(2500, "eth0"), "hca:1", 1000},
		"RoCE rounded down":    {roce(100000, "eth1"), "hca:1", 200000},
		"RoCE on a bond":       {roce(100000, "bond0.7"), "hca:1", 200000},
		"RoCE, no interface":   {roce(40000, ""), "hca:1", 40000},
		"software":             {RDMAPort{Kind: PortSoftware, SpeedMbit: 2500}, "hca:1", 0},
		"a narrow slot":        {on(PCI{SpeedGT: 32, Lanes: 4}), "hca:1", 126030},
		"a wide slot":          {on(PCI{SpeedGT: 16, Lanes: 16}), "hca:1", 200000},
		"a narrow bridge":      {on(PCI{SpeedGT: 16, Lanes: 16, Upstream: PCIeLink{SpeedGT: 5, Lanes: 8}}), "hca:1", 32000},
		"trained to the least": {on(PCI{SpeedGT: 2.5, Lanes: 1, MaxSpeedGT: 16, MaxLanes: 16}), "hca:1", 2000},
		"in the chipset":       {on(PCI{SpeedGT: 2.5, Lanes: 1, MaxSpeedGT: 2.5, MaxLanes: 1}), "hca:1", 200000},
		"a VLAN":               {RDMAPort{}, "eth1.7", 63015},
		"no such device":       {RDMAPort{}, "eth9", 0},
	} {
		c.port.Device, c.port.Port = "hca", 1
		host := Host{Interfaces: interfaces, RDMAPorts: []RDMAPort{c.port}}
		if got := host.Ceiling(c.device).Mbit(); got != c.want {
			t.Errorf("%s: got %d Mbit/s, want %d", name, got, c.want)
		}
	}
}
