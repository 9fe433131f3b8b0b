package rails

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/results"
)

// cluster returns hosts n1, n2... which build fills in.
func cluster(count int, build func(k int, h *results.Host)) []results.Host {
	hosts := make([]results.Host, count)
	for i := range hosts {
		hosts[i].Name = fmt.Sprint("n", i+1)
		build(i+1, &hosts[i])
	}
	return hosts
}

func addInterface(h *results.Host, name string, gbit int, address string, routes ...string) {
	h.Interfaces = append(h.Interfaces, results.Interface{
		Name: name, Kind: "ethernet", State: results.InterfaceUp, SpeedMbit: 1000 * gbit, Addresses: []string{address},
		Routes: routes,
	})
}

// summary writes each network as its hosts' ports, then the ports that are missing.
func summary(c Choice) string {
	var keys []string
	hosts := map[string][]string{}
	for _, p := range c.Ports {
		key := p.Network + " " + p.Device
		if p.Missing != "" {
			key = "missing " + p.Device
		}
		if hosts[key] == nil {
			keys = append(keys, key)
		}
		hosts[key] = append(hosts[key], p.Host)
	}
	for i, key := range keys {
		keys[i] = key + " " + hostlist.Compact(hosts[key])
	}
	for _, p := range c.Dead {
		keys = append(keys, "dead "+p.Host+":"+p.Device)
	}
	return strings.Join(keys, "; ")
}

func TestOverIP(t *testing.T) {
	managed := func(k int, h *results.Host) {
		addInterface(h, "eno1", 1, fmt.Sprintf("192.168.0.%d/24", k), "0.0.0.0/0")
		addInterface(h, "docker0", 10, "172.17.0.1/16")
	}
	twoRails := func(k int, h *results.Host) {
		managed(k, h)
		addInterface(h, "fast0", 100, fmt.Sprintf("10.0.0.%d/24", k))
		addInterface(h, "fast1", 100, fmt.Sprintf("10.0.1.%d/24", k))
	}
	triangle := func(k int, h *results.Host) {
		managed(k, h)
		for _, peer := range slices.DeleteFunc([]int{1, 2, 3}, func(peer int) bool { return peer == k }) {
			addInterface(h, fmt.Sprint("to", peer), 100, fmt.Sprintf("10.%d.%d.%d/24", min(k, peer), max(k, peer), k))
		}
	}
	for name, c := range map[string]struct {
		hosts     []results.Host
		selectors Selectors
		want      string
	}{
		"every network of the fastest kind": {cluster(3, twoRails), nil,
			"10.0.0.0/24 fast0 n[1-3]; 10.0.1.0/24 fast1 n[1-3]"},
		"a list": {cluster(3, twoRails), Selectors{"fast1", "192.168.0.0/16"},
			"192.168.0.0/24 eno1 n[1-3]; 10.0.1.0/24 fast1 n[1-3]"},
		"all": {cluster(2, twoRails), Selectors{"ALL"},
			"192.168.0.0/24 eno1 n[1-2]; 10.0.0.0/24 fast0 n[1-2]; 10.0.1.0/24 fast1 n[1-2]"},
		"a host lacks a port, one has no link, and one has a slow one": {cluster(5, func(k int, h *results.Host) {
			twoRails(k, h)
			switch k {
			case 1:
				h.Interfaces = slices.Delete(h.Interfaces, 2, 3)
			case 2:
				h.Interfaces[3].State, h.Interfaces[3].SpeedMbit = "no-carrier", 0
			case 3:
				h.Interfaces[2].SpeedMbit = 1000
			}
		}), nil, "10.0.1.0/24 fast1 n[1,3-5]; missing fast1 n2; 10.0.0.0/24 fast0 n[2-5]; missing fast0 n1"},
		"hosts of another build have fewer ports": {cluster(6, func(k int, h *results.Host) {
			if twoRails(k, h); k > 4 {
				h.CPUModel, h.Interfaces = "other", h.Interfaces[:3]
			}
		}), nil, "10.0.0.0/24 fast0 n[1-6]; 10.0.1.0/24 fast1 n[1-4]"},
		"two ports in one subnet": {cluster(2, func(k int, h *results.Host) {
			addInterface(h, "eth0", 25, fmt.Sprintf("10.0.0.%d/24", k))
			addInterface(h, "eth1", 25, fmt.Sprintf("10.0.0.%d/24", 100+k))
		}), nil, "eth0 (10.0.0.0/24) eth0 n[1-2]; eth1 (10.0.0.0/24) eth1 n[1-2]"},
		"racks behind routers": {cluster(5, func(k int, h *results.Host) {
			managed(k, h)
			addInterface(h, "fast0", 100, fmt.Sprintf("10.0.%d.%d/24", k/2, k), "10.0.0.0/8")
		}), nil, "fast0 (routed) fast0 n[1-5]"},
		"hosts in a cloud, with other names": {cluster(2, func(k int, h *results.Host) {
			addInterface(h, fmt.Sprint("ens", k), 0, fmt.Sprintf("10.0.%d.9/24", k), "0.0.0.0/0")
		}), nil, "ens1 (routed) ens1 n1; ens1 (routed) ens2 n2"},
		"a slower rack with its own switch": {cluster(6, func(k int, h *results.Host) {
			managed(k, h)
			addInterface(h, "fast0", 100-75*(k/5), fmt.Sprintf("10.0.%d.%d/24", k/5, k))
		}), nil, "10.0.0.0/24 fast0 n[1-4]; 10.0.1.0/24 fast0 n[5-6]"},
		"cables with no switch": {cluster(3, triangle), nil,
			"10.1.2.0/24 to2 n1; 10.1.2.0/24 to1 n2; 10.1.3.0/24 to3 n1; 10.1.3.0/24 to1 n3; 10.2.3.0/24 to3 n2; " +
				"10.2.3.0/24 to2 n3"},
		"one of those cables is dead": {cluster(3, func(k int, h *results.Host) {
			if triangle(k, h); k > 1 {
				h.Interfaces[3].State, h.Interfaces[3].SpeedMbit = "no-carrier", 0
			}
		}), nil, "10.1.2.0/24 to2 n1; 10.1.2.0/24 to1 n2; 10.1.3.0/24 to3 n1; 10.1.3.0/24 to1 n3; missing to3 n2; " +
			"missing to2 n3"},
		"the fast switch is off": {cluster(2, func(k int, h *results.Host) {
			managed(k, h)
			addInterface(h, "fast0", 0, fmt.Sprintf("10.0.0.%d/24", k))
			h.Interfaces[2].State = "no-carrier"
		}), nil, "192.168.0.0/24 eno1 n[1-2]; dead n1:fast0; dead n2:fast0"},
		"an interface that nobody has": {cluster(2, twoRails), Selectors{"fast0", "fast9"},
			"--interface fast9: no host has an address of its own there"},
		"nothing in common": {cluster(2, func(k int,
			h *results.Host) {
			addInterface(h, "eth0", 1, fmt.Sprintf("10.0.%d.1/24", k))
		}), nil,
			"no network joins two of the hosts"},
	} {
		choice, err := OverIP(c.hosts, c.selectors)
		got := summary(choice)
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ";")
		}
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func chooser(hosts []results.Host) ([]results.RDMAChoice, error) {
	return fabric.ChooseRDMA(hosts, nil, results.Network{})
}

// gpuNode has InfiniBand adapters in the given slots, named in order, and one RoCE port for storage.
func gpuNode(k int, h *results.Host, slots ...int) {
	for i, slot := range slots {
		h.RDMAPorts = append(h.RDMAPorts, results.RDMAPort{
			Device: fmt.Sprint("mlx5_", i), Port: 1, Kind: results.PortInfiniBand, LinkLayer: "InfiniBand",
			State:     results.PortActive,
			SpeedMbit: 400_000, PCI: results.PCI{Address: fmt.Sprintf("0000:%d0:00.0", slot)},
		})
	}
	addInterface(h, "eth0", 400, fmt.Sprintf("10.0.0.%d/24", k))
	h.RDMAPorts = append(h.RDMAPorts, results.RDMAPort{
		Device: "roce", Port: 1, Kind: results.PortRoCE, LinkLayer: "Ethernet", State: results.PortActive,
		SpeedMbit: 400_000, Interface: "eth0",
		GIDs: []results.GID{{Index: 3, Address: fmt.Sprint("::ffff:10.0.0.", k), Type: "RoCE v2", Interface: "eth0"}},
	})
}

func TestOverRDMA(t *testing.T) {
	hosts := cluster(5, func(k int, h *results.Host) {
		switch k {
		case 2:
			gpuNode(k, h, 1, 3) // the middle adapter has dropped off the bus, and the last has taken its name
		case 4:
			gpuNode(k, h, 1, 2, 3)
			h.RDMAPorts[0].State = "down"
		default:
			gpuNode(k, h, 1, 2, 3)
		}
	})
	for devices, want := range map[string]string{
		"": "mlx5_0:1 (InfiniBand) mlx5_0:1 n[1-3,5]; mlx5_1:1 (InfiniBand) mlx5_1:1 n[1,3-5]; " +
			"mlx5_2:1 (InfiniBand) mlx5_2:1 n[1,3-5]; mlx5_2:1 (InfiniBand) mlx5_1:1 n2; missing mlx5_1:1 n2; " +
			"missing mlx5_0:1 n4",
		"roce mlx5_0:1": "InfiniBand mlx5_0:1 n[1-3,5]; 10.0.0.0/24 roce:1 n[1-5]; missing mlx5_0:1 n4",
		"mlx5_9":        `no host has an RDMA device "mlx5_9"`,
	} {
		choice, err := OverRDMA(hosts, strings.Fields(devices), nil, chooser)
		got := summary(choice)
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ";")
		}
		if got != want {
			t.Errorf("--device %q:\n got %s\nwant %s", devices, got, want)
		}
		for _, p := range choice.Ports {
			if p.Host == "n4" && p.Missing != "" && !strings.Contains(p.Missing, "is down") {
				t.Errorf("n4 lacks its port because %s", p.Missing)
			}
			if hasAddress := p.Endpoint.Address.IsValid(); hasAddress != (p.Device == "roce:1") {
				t.Errorf("%s of %s would send datagrams from %+v", p.Device, p.Host, p.Endpoint)
			}
		}
	}
}

func TestAnInterfaceWithNoPeerIsListedAsLeftOut(t *testing.T) {
	choice, err := OverIP(cluster(3, func(k int, h *results.Host) {
		addInterface(h, "eth0", 10, fmt.Sprintf("10.0.0.%d/24", k))
		if k == 1 {
			addInterface(h, "eth1", 10, "10.0.1.1/24")
		}
	}), nil)
	if err != nil || !slices.Equal(choice.Others, []string{"eth1 of n1 with no peer"}) {
		t.Errorf("got %q, %v", choice.Others, err)
	}
}
