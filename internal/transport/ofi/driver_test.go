package ofi

import (
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func hostWith(ports ...results.RDMAPort) results.Host {
	return results.Host{Name: "n1", RDMAPorts: ports}
}

func portOf(device, kind, state string) results.RDMAPort {
	port := results.RDMAPort{Device: device, Port: 1, Kind: kind, State: state}
	if kind != results.PortEFA {
		port.LinkLayer = results.PortInfiniBand
	}
	return port
}

func TestTheProviderFollowsTheAdapters(t *testing.T) {
	plain := hostWith()
	efa := hostWith(portOf("rdmap16s27", results.PortEFA, results.PortActive))
	omniPath := hostWith(portOf("hfi1_0", results.PortOmniPath, results.PortActive))
	infiniBand := hostWith(portOf("mlx5_0", results.PortInfiniBand, results.PortActive))
	cray := results.Host{Interfaces: []results.Interface{{Name: "hsn0", PCI: results.PCI{ID: "17DB:0501"}}}}
	type traits struct {
		provider                           string
		isDefault, usesIP, sameHost, ports bool
	}
	for name, c := range map[string]struct {
		hosts []results.Host
		named string
		want  traits
	}{
		"EFA":                 {[]results.Host{efa, efa}, "", traits{"efa", true, false, false, true}},
		"one host lost EFA":   {[]results.Host{efa, plain}, "", traits{"efa", true, false, false, true}},
		"few hosts have EFA":  {[]results.Host{efa, plain, plain}, "", traits{"tcp", false, true, false, false}},
		"Omni-Path":           {[]results.Host{omniPath}, "", traits{"opx", true, false, false, true}},
		"Slingshot":           {[]results.Host{cray, cray}, "", traits{"cxi", true, true, false, false}},
		"InfiniBand":          {[]results.Host{infiniBand}, "", traits{"verbs", false, false, false, true}},
		"a layer is named":    {[]results.Host{efa}, "udp;ofi_rxd", traits{"udp;ofi_rxd", true, true, false, false}},
		"shm is named":        {[]results.Host{plain}, "shm", traits{"shm", true, false, true, false}},
		"a stranger is named": {[]results.Host{plain}, "psm3", traits{"psm3", true, false, false, false}},
	} {
		d := Driver.On(c.hosts, results.Network{Provider: c.named})
		if got := (traits{d.Provider, d.Default, d.UsesIP, d.SameHost, d.Choose != nil}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestChoosingEFAPorts(t *testing.T) {
	host := hostWith(portOf("efa_0", results.PortEFA, "down"), portOf("efa_1", results.PortEFA, results.PortActive),
		portOf("efa_2", results.PortEFA, results.PortActive), portOf("mlx5_0", results.PortRoCE, results.PortActive))
	hosts := []results.Host{host, host}
	for devices, want := range map[string]string{
		"":              "efa_1:1 efa_1:1",
		"efa_2:1 efa_1": "efa_2:1 efa_1:1",
		"efa_0":         "n1's EFA port efa_0:1 is down, not active",
		"mlx5_0":        `n1 has no EFA port "mlx5_0"`,
	} {
		network, ranks := results.Network{Devices: strings.Fields(devices)}, make([]results.Placement, 2)
		var got string
		if err := Driver.On(hosts, network).Choose(hosts, network, ranks); err != nil {
			got = err.Error()
		} else {
			got = ranks[0].RDMA.Name() + " " + ranks[1].RDMA.Name()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("--device %q: got %s, want %s", devices, got, want)
		}
	}
}
