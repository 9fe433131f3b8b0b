package cabling

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestPlugs(t *testing.T) {
	port := func(device, gid, face string) results.RDMAPort {
		return results.RDMAPort{Device: device, Port: 1, Kind: results.PortInfiniBand, GIDs: []results.GID{{Address: gid}}, Interface: face}
	}
	on := func(name, chassis, port string) results.SwitchPort {
		return results.SwitchPort{Switch: name, Chassis: chassis, Port: port}
	}
	site := Of([]results.Host{
		{Name: "10.0.0.3", RDMAPorts: []results.RDMAPort{port("ibp5s0", "fe80::3", "ib0")},
			Interfaces: []results.Interface{{Name: "ib0"}, {Name: "ib0.8001", Parent: "ib0"}}},
		{Name: "n2.site", RDMAPorts: []results.RDMAPort{port("mlx5_4", "fe80::99", "")}},
		{Name: "bonded", RDMAPorts: []results.RDMAPort{{Device: "mlx5_bond_0", Port: 1, Interface: "bond0.7"}},
			Interfaces: []results.Interface{
				{Name: "bond0"}, {Name: "bond0.7", Kind: "vlan", Parent: "bond0"},
				{Name: "e0", Master: "bond0", SwitchPort: on("b", "1", "swp1")},
				{Name: "e1", Master: "bond0", SwitchPort: on("a", "2", "swp1")},
				{Name: "e2", SwitchPort: on("sonic", "3", "Ethernet0")}, {Name: "e3", SwitchPort: on("sonic", "4", "Ethernet0")},
			}},
		{Name: "planned-ib", SlurmNode: "planned"},
	}, &results.Cabling{
		Subnets:       []results.Subnet{fatTree(2, 1, 2).Subnet},
		SlurmSwitches: []results.SlurmSwitch{{Name: "s0", Nodes: []string{"planned"}}},
	})
	for name, want := range map[string]string{
		"10.0.0.3 ibp5s0:1": "InfiniBand leaf2 leaf2:1", "10.0.0.3 ib0.8001": "InfiniBand leaf2 leaf2:1",
		"n2.site mlx5_4:1": "InfiniBand leaf1 leaf1:2", "n2.site eth0": "  ",
		"bonded mlx5_bond_0:1": "LLDP a+b b:swp1, a:swp1", "bonded e2": "LLDP sonic (3) sonic (3):Ethernet0",
		"planned-ib eth0": "topology.conf s0 s0",
	} {
		host, device, _ := strings.Cut(name, " ")
		if p := site.Plug(host, device); fmt.Sprint(p.Source, " ", p.Switch, " ", p.Label) != want {
			t.Errorf("%s: got %+v, want %q", name, p, want)
		}
	}
}

func TestMiscabled(t *testing.T) {
	// Each letter is the switch of one host: in topology.conf, and in truth.
	for _, c := range []struct{ planned, actual, want string }{
		{"aaabbb", "xxxyyy", ""},
		{"aaabbb", "bbbaaa", ""},
		{"aaaaaa", "xxxyyy", ""},
		{"aaabbb", "xxxxxx", ""},
		{"aaaabb", "xxxzyy", ""},
		{"aaabbb", "xxyyyy", "warn [n3]"},
		{"aaabbb", "xxyxyy", "warn [n3] warn [n4]"},
		{"aaabbb", "aazbbb", "warn [n3]"},
		{"ab", "ba", "warn [n1] warn [n2]"},
		{"aaabbbccc", "xyzxyzxyz", "info []"},
	} {
		var saved results.Cabling
		var network []Placement
		for i := range c.planned {
			host := fmt.Sprint("n", i+1)
			saved.SlurmSwitches = append(saved.SlurmSwitches, results.SlurmSwitch{Name: c.planned[i : i+1], Nodes: []string{host}})
			network = append(network, Placement{host, "eth0", Plug{Source: FromLLDP, Switch: c.actual[i : i+1]}})
		}
		var got []string
		for _, f := range Of(nil, &saved).Miscabled(network) {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Hosts))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAMapHasTheHostsLeavesUnderTheSpines(t *testing.T) {
	tree := fatTree(11, 2, 3).hosts("spine1", 1, "manager%d mlx5_0", "", "4xHDR")
	tiers := func(m *Map) (text string) {
		for _, s := range m.Switches {
			text += fmt.Sprintf("%s@%d:%d ", s.Name, s.Tier, len(s.Hosts))
		}
		return text
	}
	subnet := Of([]results.Host{{Name: "n4"}, {Name: "n30"}}, &results.Cabling{Subnets: []results.Subnet{tree.Subnet}}).Subnets[0]
	m := subnet.Map(false)
	m.Finish([]results.Finding{{Severity: results.SeverityFail, Links: []results.Link{{Ends: [2]results.LinkEnd{{Name: "leaf5"}}}}}})
	if got, want := tiers(m), "leaf2@0:1 leaf5@0:0 leaf10@0:1 spine1@1:0 spine2@1:0 "; got != want || m.LeftOut != 8 || len(m.Cables) != 6 {
		t.Errorf("got %s, with %d left out and %d cables; want %s", got, m.LeftOut, len(m.Cables), want)
	}
}

func TestATopologyConfThatCannotBeComparedGetsANote(t *testing.T) {
	for want, leaves := range map[string][2]string{
		"":                              {"n1 n2", "n3"},
		"names none of the 4 hosts":     {"x1 x2", "x3"},
		"puts n2 under several leaves,": {"n1 n2", "n2 n3 n4"},
	} {
		saved := &results.Cabling{Subnets: []results.Subnet{fatTree(2, 1, 2).Subnet}}
		for i, nodes := range leaves {
			saved.SlurmSwitches = append(saved.SlurmSwitches, results.SlurmSwitch{Name: fmt.Sprint("s", i), Nodes: strings.Fields(nodes)})
		}
		got := Of(nil, saved).Findings(results.Host{})
		if len(got) != min(len(want), 1) || want != "" && !strings.Contains(got[0].Message, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}
