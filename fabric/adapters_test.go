package fabric

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

// pciChain nests a folder for each device, from the root port down, as sysfs does, and links mlx5_0 to the last.
// Each device reads "VENDOR SPEED LANES BEST_SPEED BEST_LANES".
func pciChain(t *testing.T, devices ...string) results.Host {
	files, path := tree{}, "../devices/pci0000:00"
	for i, device := range devices {
		address := fmt.Sprintf("0000:%02x:00.0", i)
		path += "/" + address
		f := strings.Fields(device)
		files[path+"/uevent"], files[path+"/vendor"] = "PCI_SLOT_NAME="+address, f[0]
		files[path+"/current_link_speed"], files[path+"/current_link_width"] = f[1]+" GT/s PCIe", f[2]
		files[path+"/max_link_speed"], files[path+"/max_link_width"] = f[3]+" GT/s PCIe", f[4]
	}
	root := writeTree(t, ib("mlx5_0", 200), files)
	if err := os.Symlink("../../"+path, filepath.Join(root, "sys/class/infiniband/mlx5_0/device")); err != nil {
		t.Fatal(err)
	}
	return readTree(t, root)
}

func TestTheNarrowestPCIeLinkSetsTheCeiling(t *testing.T) {
	const wide, half = "0x15b3 16 16 16 16", "0x1022 16 8 16 16"
	for name, c := range map[string]struct {
		devices []string
		mbit    int
		bridge  string
	}{
		"all wide":                {[]string{wide, wide}, 200000, ""},
		"a small adapter":         {[]string{"0x15b3 32 4 32 4"}, 126030, ""},
		"its own link":            {[]string{half, half}, 126030, ""},
		"a switch's uplink":       {[]string{half, half, wide, wide}, 126030, "0000:01:00.0"},
		"the narrower of two":     {[]string{"0x1022 8 4 16 16", half, wide, wide}, 31507, "0000:00:00.0"},
		"a bridge with no link":   {[]string{"0x1022 Unknown 255 Unknown 255", wide}, 200000, ""},
		"VMware's root port":      {[]string{"0x15ad 5 32 5 32", wide}, 200000, ""},
		"an emulated PCIe switch": {[]string{"0x104c 2.5 1 2.5 1", wide}, 200000, ""},
	} {
		host := pciChain(t, c.devices...)
		mbit, bridge := host.Ceiling("mlx5_0:1").Mbit(), host.RDMAPorts[0].PCI.Upstream.Address
		if mbit != c.mbit || bridge != c.bridge {
			t.Errorf("%s: got %d Mbit/s behind %q, want %d behind %q", name, mbit, bridge, c.mbit, c.bridge)
		}
	}
}

func TestAVirtualFunctionHasItsPhysicalFunctionsCeiling(t *testing.T) {
	host := readTree(t, writeTree(t, ib("mlx5_0", 200, "device/current_link_width=0",
		"device/physfn/current_link_speed=8.0 GT/s PCIe", "device/physfn/current_link_width=16")))
	if got := host.Ceiling("mlx5_0:1").Mbit(); got != 126030 {
		t.Errorf("got %d Mbit/s", got)
	}
}

func TestASwitchsManagementPortIsNeverChosen(t *testing.T) {
	// functions returns an adapter in one slot, with a function for each VPD. An empty one cannot be read.
	functions := func(vpds ...string) (parts []tree) {
		for i, vpd := range vpds {
			uevent := fmt.Sprintf("device/uevent=PCI_ID=15B3:1021\nPCI_SLOT_NAME=0000:05:00.%d", i)
			parts = append(parts, ib(fmt.Sprint("mlx5_", 8+i), 100, uevent, "device/vpd="+vpd))
		}
		return parts
	}
	const marked = "\x82\x20\x00ConnectX7\x90VA\x40MLX:SMDL=SW_MNG:MODL=C7010Z\x78"
	for name, c := range map[string]struct {
		parts []tree
		want  string
	}{
		"marked":                  {[]tree{ib("mlx5_8", 100, "device/vpd="+marked)}, "mlx5_0"},
		"some functions marked":   {functions("plain", "plain", marked, marked), "mlx5_0"},
		"without root":            {functions("", "", "", ""), "mlx5_0"},
		"two ports, without root": {functions("", ""), "mlx5_8"},
		"four that are unmarked":  {functions("plain", "plain", "plain", "plain"), "mlx5_8"},
	} {
		hosts := hostsOf(t, append(c.parts, roce("mlx5_0", 400, "3 v2 192.0.2.5")))
		choices, err := ChooseRDMA(hosts, nil, results.Network{})
		if err != nil || choices[0].Device != c.want {
			t.Errorf("%s: got %v and %v, want %s", name, choices, err, c.want)
		}
		if c.want == "mlx5_0" {
			_, err = ChooseRDMA(hosts, []string{"mlx5_8"}, results.Network{})
			wantError(t, err, "mlx5_8:1 manages an NVSwitch")
		}
	}
}

func TestRoCERunsAtItsInterfacesSpeed(t *testing.T) {
	host := readTree(t, writeTree(t, roce("irdma0", 100, "1 v2 192.0.2.5"), tree{"net/eth-irdma0/speed": "50000"}))
	if got := host.RDMAPorts[0].SpeedMbit; got != 50000 {
		t.Errorf("got %d Mbit/s", got)
	}
}

func TestCountersAtTheirMaximumAreNamed(t *testing.T) {
	host := readTree(t, writeTree(t, ib("mlx4_0", 40, "1/counters/symbol_error=65535", "1/counters/link_downed=255",
		"1/counters/port_rcv_errors=255", "1/counters/local_link_integrity_errors=14")))
	if got := host.RDMAPorts[0].StuckCounters; !slices.Equal(got, []string{"link_downed", "symbol_error"}) {
		t.Errorf("got %v", got)
	}
}

func TestDriversWithoutTheStandardCounters(t *testing.T) {
	for _, c := range []struct{ trouble, congestion string }{
		{"to_retransmits", "rx_cnp_pkts"}, {"ip4InDiscards", "cnpHandled"}, {"rx_err_pkt", "tx_cnp_pkt"},
	} {
		sys := dir(writeTree(t, adapter("hca0", ethernet, 100,
			"1/hw_counters/"+c.trouble+"=5", "1/hw_counters/"+c.congestion+"=7"))).sub("sys")
		var read []results.Counter
		for at := range rdmaPorts(sys, nil) {
			read = append(read, portCounters(at)...)
		}
		if !slices.ContainsFunc(read, results.Counter.Trouble) || !slices.ContainsFunc(read, results.Counter.Congestion) {
			t.Errorf("%v lacks trouble or congestion", read)
		}
	}
}
