package fabric

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

func TestSampleTrees(t *testing.T) {
	var eight []string
	for _, n := range []int{0, 1, 4, 5, 6, 7, 8, 9} {
		eight = append(eight, fmt.Sprintf("mlx5_%d:1 InfiniBand 400", n))
	}
	for name, want := range map[string][]string{
		"gpud-h100-9hca":           append(eight, "mlx5_bond_0:1 RoCE 200"),
		"hwloc-qib-ipoib":          {"qib0:1 InfiniBand 40ib0"},
		"node-exporter-i40iw-mlx4": {"i40iw0:1 iWARP 10", "mlx4_0:1 InfiniBand 40", "mlx4_0:2 InfiniBand 40"},
		"procfs-hfi1-mlx4-mlx5":    {"hfi1_0:1 Omni-Path 100", "mlx4_0:1 InfiniBand 40", "mlx4_0:2 InfiniBand 40", "mlx5_0:1 InfiniBand 25"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, p := range readTree(t, lab.Sample(t, "sysfs/"+name)).RDMAPorts {
				got = append(got, fmt.Sprintf("%s %s %d%s", p.Name(), p.Kind, p.SpeedMbit/1000, p.Interface))
				if p.State != results.PortActive {
					t.Errorf("%s is %q", p.Name(), p.State)
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func connectX() []tree {
	return []tree{ib("mlx5_2", 200, "board_id=MT_0000000223", "1/sm_lid=0x1",
		"1/gids/1=fe80:0000:0000:0000:0000:0000:0000:0000", "1/pkeys/1=0x0000", "1/pkeys/2=0x8000", "1/pkeys/10=0x800b",
		"device/uevent=DRIVER=mlx5_core\nPCI_ID=15B3:101B\nPCI_SLOT_NAME=0000:41:00.0", "device/numa_node=0", "device/local_cpulist=0-2,8",
		"device/current_link_speed=8.0 GT/s PCIe", "device/current_link_width=8",
		"device/max_link_speed=16.0 GT/s PCIe", "device/max_link_width=16", "device/sriov_numvfs=4"), {
		"../module/mlx5_core/version": "24.04-0.6.6",
		"net/ib0/type":                "32", "net/ib0/mode": "datagram", "net/ib0/operstate": "up", "net/ib0/mtu": "2044", "net/ib0/speed": "-1",
		"net/ib0/address": "00:00:01:49:fe:80:00:00:00:00:00:00:00:15:5d:ff:fd:33:ff:0b",
	}}
}

func TestTreeGivesEveryValue(t *testing.T) {
	folder := writeTree(t, connectX()...)
	host := readTree(t, folder)
	want := []results.RDMAPort{{
		Device: "mlx5_2", Port: 1, Kind: "InfiniBand", State: "active", PhysicalState: "LinkUp", LinkLayer: "InfiniBand",
		Lanes: "4X HDR", Model: "MT_0000000223", SpeedMbit: 200000, Driver: "mlx5_core", DriverVersion: "24.04-0.6.6",
		Firmware: "28.39.1002", NUMANode: new(0), NearCPUs: []int{0, 1, 2, 8}, Interface: "ib0", LID: 7, ManagerLID: 1,
		PCI:   results.PCI{Address: "0000:41:00.0", ID: "15B3:101B", SpeedGT: 8, Lanes: 8, MaxSpeedGT: 16, MaxLanes: 16, VFs: 4},
		GIDs:  []results.GID{{Address: "fe80::15:5dff:fd33:ff0b"}},
		PKeys: []results.PKey{{Key: 0xffff}, {Index: 10, Key: 0x800b}},
	}}
	if diff := cmp.Diff(want, host.RDMAPorts); diff != "" {
		t.Error(diff)
	}
	if ib0 := host.Interfaces[0]; ib0.Kind != "ipoib" || ib0.IPoIBMode != "datagram" || ib0.SpeedMbit != 200000 {
		t.Errorf("got %+v", ib0)
	}
	if diff := cmp.Diff(want, readTree(t, filepath.Join(folder, "sys")).RDMAPorts); diff != "" {
		t.Errorf("from the sys folder itself: %s", diff)
	}
	for _, name := range []string{"mlx5_2", "mlx5_2:1"} {
		if host, err := ReadTree(folder, []string{name}); err != nil || len(host.RDMAPorts) > 0 {
			t.Errorf("without %s: %v, %v", name, host.RDMAPorts, err)
		}
	}
}

func TestKinds(t *testing.T) {
	for want, devices := range map[string][]tree{
		"RoCE": {roce("rocep1s0", 25), adapter("irdma0", ethernet, 100, "device/uevent=DRIVER=ice"),
			adapter("rxe-named", ethernet, 25, "device/uevent=DRIVER=mlx5_core")},
		"iWARP":         {adapter("irdma0", ethernet, 100, "node_type=4: RNIC"), adapter("i40iw0", infiniBand, 10, "node_type=")},
		"EFA":           {adapter("rdmap16s27", "Unknown", 100, "device/uevent=DRIVER=efa"), adapter("efa_0", "Unknown", 100)},
		"Omni-Path":     {adapter("opap59s0", infiniBand, 100, "device/uevent=DRIVER=hfi1")},
		"usNIC":         {adapter("usnic_0", ethernet, 40, "node_type=6: usNIC UDP")},
		"softwareRoCE":  {adapter("renamed", ethernet, 10, "node_desc=n1 HCA-1", "parent=eth0")},
		"softwareiWARP": {adapter("siw0", ethernet, 10, "node_type=4: RNIC", "parent=eth0")},
	} {
		for _, device := range devices {
			if p := readTree(t, writeTree(t, device)).RDMAPorts[0]; p.Kind+p.Emulates != want {
				t.Errorf("%s is %s %s, want %s", p.Device, p.Kind, p.Emulates, want)
			}
		}
	}
}

func TestBondsAndVirtualFunctions(t *testing.T) {
	host := readTree(t, writeTree(t, tree{
		"net/bonding_masters": "bond0", "net/bond0/bonding/slaves": "eth2 eth10", "net/bond0/bonding/mode": "802.3ad 4",
		"net/eth10/type": "1", "net/eth10/flags": "0x1003", "net/eth10/operstate": "down", "net/eth10/speed": "4294967295",
		"net/eth2/type": "1", "net/eth2/operstate": "up", "net/eth2/speed": "25000", "net/eth2/device/physfn/class": "0x020000",
		"net/eth2/device/current_link_speed": "Unknown", "net/eth2/device/current_link_width": "63", "net/eth2/device/numa_node": "-1",
	}))
	want := []results.Interface{
		{Name: "bond0", Kind: "bond", BondMode: "802.3ad", BondMembers: []string{"eth2", "eth10"}},
		{Name: "eth2", Kind: "ethernet", State: "up", SpeedMbit: 25000, Master: "bond0", PCI: results.PCI{IsVF: true}},
		{Name: "eth10", Kind: "ethernet", State: "no-carrier", Master: "bond0"},
	}
	if diff := cmp.Diff(asJSON(t, want), asJSON(t, host.Interfaces[:3])); diff != "" {
		t.Error(diff)
	}
	if got, want := bondCeiling(host, "bond0", "queue pair"), "; one queue pair uses one member of bond0 (25 Gbit/s), so give --streams to use more"; got != want {
		t.Errorf("got %q", got)
	}
}

func asJSON[T any](t *testing.T, v T) string {
	t.Helper()
	data, err := json.MarshalIndent(v, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestOneUnreadableFileCostsOneValue(t *testing.T) {
	for file, lose := range map[string]func(*results.RDMAPort){
		"fw_ver":                    func(p *results.RDMAPort) { p.Firmware = "" },
		"node_type":                 func(*results.RDMAPort) {},
		"ports/1/link_layer":        func(*results.RDMAPort) {}, // the subnet manager gives it away
		"ports/1/rate":              func(p *results.RDMAPort) { p.SpeedMbit, p.Lanes = 0, "" },
		"ports/1/state":             func(p *results.RDMAPort) { p.State = "" },
		"ports/1/pkeys/0":           func(p *results.RDMAPort) { p.PKeys = p.PKeys[1:] },
		"device/current_link_width": func(p *results.RDMAPort) { p.PCI.Lanes = 0 },
	} {
		folder := writeTree(t, connectX()...)
		want := readTree(t, folder).RDMAPorts[0]
		lose(&want)
		path := filepath.Join(folder, "sys/class/infiniband/mlx5_2", file)
		for _, spoil := range []func() error{
			func() error { return os.WriteFile(path, []byte("N/A (no PMA)\n"), 0o666) },
			func() error { return os.Remove(path) },
			func() error { return os.Mkdir(path, 0o777) }, // opens, and fails to read
		} {
			if err := spoil(); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, readTree(t, folder).RDMAPorts[0]); diff != "" {
				t.Errorf("without %s: %s", file, diff)
			}
		}
	}
}

func TestGarbageInATreeStillGivesJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	garbage := []string{"", "NaN", "Inf Gb/sec", "-5", "1e999", "0-99999999999", "9-1", ": ", "(", "\x00\xff", "0x", "1.2.3.4"}
	for range 40 {
		parts := connectX()
		for _, part := range parts {
			for _, path := range slices.Sorted(maps.Keys(part)) {
				if random.IntN(3) == 0 {
					part[path] = garbage[random.IntN(len(garbage))]
				}
			}
		}
		host := readTree(t, writeTree(t, parts...))
		asJSON(t, host)
		if len(host.RDMAPorts) != 1 || host.RDMAPorts[0].SpeedMbit < 0 {
			t.Fatalf("got %+v", host.RDMAPorts)
		}
		_, _ = ChooseRDMA([]results.Host{host, host}, nil, results.Network{}) // must not panic
	}
}

func TestNotATree(t *testing.T) {
	_, err := ReadTree(t.TempDir(), nil)
	wantError(t, err, "is not a saved sys tree")
}
