package cabling

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

// retrain gives every cable of a switch one rate.
func (t *tree) retrain(name, rate string) *tree {
	for i, c := range t.Cables {
		if c.Ends[1].Node == "guid of "+name {
			t.train(i, rate)
		}
	}
	return t
}

// unplug removes one cable between two switches.
func (t *tree) unplug(lower, upper string) *tree {
	i := slices.IndexFunc(t.Cables, func(c results.Cable) bool {
		return c.Ends[0].Node == "guid of "+lower && c.Ends[1].Node == "guid of "+upper
	})
	t.Cables = slices.Delete(t.Cables, i, i+1)
	return t
}

// pods has three tiers. The leaves of each pod have as many uplinks as it has spines.
func pods(spines ...int) *tree {
	t := &tree{}
	join := func(lower, upper string) {
		t.cable(t.port(results.NodeSwitch, lower, ""), t.port(results.NodeSwitch, upper, ""), "4xHDR")
	}
	for pod, count := range spines {
		for leaf := range 3 {
			name := fmt.Sprintf("leaf%d%d", pod, leaf)
			t.hosts(name, 4, "n%d mlx5_0", "cx6", "4xHDR")
			for spine := range count {
				join(name, fmt.Sprintf("spine%d%d", pod, spine))
			}
		}
		for spine := range count {
			join(fmt.Sprintf("spine%d%d", pod, spine), "core1")
			join(fmt.Sprintf("spine%d%d", pod, spine), "core2")
		}
	}
	return t
}

func TestSwitchesAreHeldToTheOthersOfTheirTier(t *testing.T) {
	const host, hdr = "n%d mlx5_0", "4xHDR"
	base := func() *tree { return fatTree(3, 4, 8) }
	for name, c := range map[string]struct {
		*tree
		want string
	}{
		"a slow spine": {base().retrain("spine2", "4xSDR"), "spine2 has 3 cables at 4xSDR to leaf1, leaf2, leaf3, whose"},
		"a slow spine over an older rack": {
			base().retrain("spine2", "4xEDR").hosts("old", 8, host, "cx3", "4xFDR").uplinks("old", "4xFDR", "4xFDR"),
			"spine2 has 3 cables at 4xEDR",
		},
		"a slow core":    {pods(2, 2).retrain("core2", "4xEDR"), "core2 has 4 cables at 4xEDR"},
		"a dead uplink":  {base().unplug("leaf2", "spine3"), "leaf2 has 3 uplinks, where others like it, such as leaf3, have 4. It lacks a link to spine3."},
		"of two leaves":  {fatTree(2, 2, 4).unplug("leaf1", "spine1"), "leaf1 has 1 uplink,"},
		"of a spine":     {pods(2, 2).unplug("spine01", "core1"), "spine01 has 1 uplink,"},
		"one of doubles": {fatTree(2, 2, 8).uplinks("leaf1", hdr, hdr).uplinks("leaf2", hdr), "It lacks a link to spine2."},

		"pods of two designs":       {pods(2, 4), ""},
		"a half-filled leaf":        {base().hosts("small", 4, host, "cx6", hdr).uplinks("small", hdr, hdr), ""},
		"one leaf with more":        {base().uplinks("leaf1", hdr, hdr), ""},
		"a leaf with no hosts":      {base().uplinks("spare", hdr, hdr), ""},
		"a manager on a spine":      {base().hosts("spine1", 1, "sm%d mlx5_0", "cx6", hdr), ""},
		"a new spine for new racks": {base().hosts("new", 8, host, "cx7", "4xNDR").uplinks("new", hdr, hdr, hdr, "4xNDR"), ""},
	} {
		faults := Index(&c.Subnet).Faults()
		switch {
		case c.want == "" && len(faults) == 0:
		case c.want == "" || len(faults) != 1 || faults[0].Severity != results.SeverityWarn || len(faults[0].Links) == 0 ||
			!strings.Contains(faults[0].Message, c.want):
			t.Errorf("%s: got %+v, want %q", name, faults, c.want)
		}
	}
}
