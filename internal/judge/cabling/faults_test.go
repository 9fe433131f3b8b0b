package cabling

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
)

func TestCablesAreHeldOnlyToTheirFellows(t *testing.T) {
	const host, unnamed = "n%d mlx5_0", "MT4123 ConnectX6 Mellanox Technologies|%d"
	base := func() *tree { return fatTree(3, 2, 6) }
	for name, c := range map[string]struct {
		*tree
		want string
	}{
		"a leaf of HDR100 hosts":      {base().hosts("leaf4", 8, host, "cx6", "2xHDR").uplinks("leaf4", "4xHDR", "4xHDR"), ""},
		"two hosts on a splitter":     {base().hosts("leaf1", 2, host, "cx6", "2xHDR"), ""},
		"a login node on HDR100":      {base().hosts("leaf1", 1, "login%d mlx5_0", "cx6", "2xHDR"), ""},
		"a slower port for storage":   {base().hosts("leaf1", 1, "n%d mlx5_1", "cx6", "4xEDR"), ""},
		"an older adapter":            {base().hosts("leaf1", 1, host, "cx3", "4xFDR"), ""},
		"a few faster hosts":          {base().hosts("leaf1", 2, host, "cx6", "4xNDR"), ""},
		"an older rack":               {base().hosts("old", 4, host, "cx6", "4xFDR").uplinks("old", "4xFDR", "4xFDR"), ""},
		"an older rack on one uplink": {base().hosts("old", 1, host, "cx6", "4xFDR").uplinks("old", "4xFDR"), ""},
		"a new rack on older uplinks": {base().hosts("new", 4, host, "cx6", "4xHDR").uplinks("new", "4xEDR", "4xEDR"), ""},
		"a newer rack":                {base().hosts("new", 4, host, "cx7", "4xNDR").uplinks("new", "4xHDR"), ""},

		"one host on two lanes":    {base().hosts("leaf1", 1, host, "cx6", "2xHDR"), "fail bad-link leaf1:10"},
		"a leaf's only host":       {base().hosts("leaf4", 1, host, "cx6", "4xQDR").uplinks("leaf4", "4xHDR"), "fail bad-link leaf4:1"},
		"a leaf's only uplink":     {base().hosts("leaf4", 2, host, "cx6", "4xHDR").uplinks("leaf4", "4xEDR"), "fail bad-link leaf4:3"},
		"every uplink on one lane": {base().uplinks("leaf4", "1xHDR", "1xHDR"), "fail bad-link leaf4:1; fail bad-link leaf4:2"},
		"a login node at SDR":      {base().hosts("leaf1", 1, "login%d mlx5_0", "cx6", "4xSDR"), "warn bad-link leaf1:10"},
		"an adapter with no name": {
			base().hosts("leaf1", 3, unnamed, "cx6", "4xHDR").hosts("leaf1", 1, unnamed, "cx6", "4xEDR"), "warn bad-link leaf1:13",
		},
		"an unknown speed": {base().hosts("leaf1", 1, host, "cx6", "4xZDR"), "warn switches-unread"},
	} {
		if got := c.faults(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnyOneDegradedCableIsNamedAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	rates := []string{"1xHDR", "2xHDR", "4xEDR", "4xFDR", "4xSDR", "1xSDR"}
	for range 300 {
		tree := fatTree(2+random.IntN(5), 1+random.IntN(4), 2+random.IntN(8))
		tree.hosts("old", 3, "oss%d mlx4_0", "cx3", "4xFDR").uplinks("old", "4xFDR")
		if got := tree.faults(); got != "" {
			t.Fatalf("a sound subnet gave %q", got)
		}
		cables := Index(&tree.Subnet).Cables()
		victim, rate := cables[random.IntN(len(cables)-4)], rates[random.IntN(len(rates))]
		for i := range tree.Cables {
			if &tree.Cables[i] == victim.Cable {
				tree.train(i, rate)
			}
		}
		if got, want := tree.faults(), "fail bad-link "+victim.Link().Ends[0].Label; got != want {
			t.Fatalf("at %s: got %q, want %q", rate, got, want)
		}
	}
}

func TestErrorCounters(t *testing.T) {
	const toHost, trunk = 0, 4
	type counts = map[string]uint64
	for _, c := range []struct {
		cable         int
		errors, rises counts
		watched       time.Duration
		want          string
	}{
		{trunk, nil, counts{"symbol_error": 10}, time.Minute, "fail bad-link leaf1:3"},
		{trunk, nil, counts{"symbol_error": 1}, time.Minute, "warn bad-link leaf1:3"},
		{trunk, nil, counts{"symbol_error": 100}, 10 * time.Hour, "warn bad-link leaf1:3"},
		{trunk, nil, counts{"link_downed": 1}, time.Minute, "fail bad-link leaf1:3"},
		{toHost, nil, counts{"link_downed": 1}, time.Minute, "warn bad-link leaf1:1"},
		{toHost, counts{"link_downed": 7}, nil, time.Minute, ""},
		{trunk, counts{"symbol_error": 900}, nil, time.Minute, "info link-errors leaf1:3"},
		{trunk, counts{"symbol_error": 65535}, nil, time.Minute, "warn counter-stuck leaf1:3"},
	} {
		tree := fatTree(2, 2, 2)
		tree.Watched, tree.Cables[c.cable].Ends[1].Errors, tree.Cables[c.cable].Ends[1].Rises = c.watched, c.errors, c.rises
		if got := tree.faults(); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestPortsThatGetNoAnswer(t *testing.T) {
	at := func(node string, port int) results.SubnetPort {
		return results.SubnetPort{Node: "guid of " + node, Port: port}
	}
	for want, ports := range map[string][]results.SubnetPort{
		"fail silent-switch leaf2:3 leaf2:4": {at("spine1", 2), at("spine2", 2)},
		"warn bad-link leaf2:3":              {at("spine1", 2)},
		"warn switches-unread leaf2:1":       {at("leaf2", 1)},
		"warn switches-unread leaf2:9":       {at("leaf2", 9)},
		"fail silent-switch leaf1:9 leaf2:9": {at("leaf1", 9), at("leaf2", 9)},
		"":                                   {at("leaf1", 5), at("nowhere", 1)},
	} {
		tree := fatTree(2, 2, 2)
		tree.Unanswered = ports
		if got := tree.faults(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSwitchNames(t *testing.T) {
	tree := &tree{}
	for _, leaf := range []string{"MF0;ib-7:MQM9700/U1", "MF0;core:CS7500/L01/U1", "Quantum Mellanox Technologies", "a|1", "a|2"} {
		tree.hosts(leaf, 1, "n%d mlx5_0", "", "4xHDR")
	}
	var got []string
	for _, c := range Index(&tree.Subnet).Cables() {
		got = append(got, c.Link().Ends[0].Name)
	}
	if want := "[ib-7 core/L01 guid of Quantum Mellanox Technologies guid of a|1 guid of a|2]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
