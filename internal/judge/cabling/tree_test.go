package cabling

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// tree builds a subnet. Each node's ports are numbered in the order that they are cabled.
type tree struct {
	results.Subnet
	ports map[string]int
}

func (t *tree) port(kind, description, model string) results.SubnetPort {
	if t.ports == nil {
		t.ports = map[string]int{}
	}
	name, _, _ := strings.Cut(description, "|") // what follows tells nodes of one description apart
	if t.ports[description] == 0 {
		t.Nodes = append(t.Nodes, results.SubnetNode{GUID: "guid of " + description, Kind: kind, Description: name, Model: model})
	}
	t.ports[description]++
	return results.SubnetPort{Node: "guid of " + description, Port: t.ports[description]}
}

func (t *tree) cable(a, b results.SubnetPort, rate string) {
	t.Cables = append(t.Cables, results.Cable{Ends: [2]results.SubnetPort{a, b}})
	t.train(len(t.Cables)-1, rate)
}

func (t *tree) train(cable int, rate string) {
	lanes, speed, _ := strings.Cut(rate, "x")
	t.Cables[cable].Lanes, _ = strconv.Atoi(lanes)
	t.Cables[cable].Speed = speed
}

// hosts cables adapters to a leaf. Their description has a %d for a number that no other has.
func (t *tree) hosts(leaf string, count int, description, model, rate string) *tree {
	for range count {
		adapter := t.port(results.NodeAdapter, fmt.Sprintf(description, len(t.Cables)+1), model)
		adapter.GUID = fmt.Sprintf("0x%016x", len(t.Cables)+1)
		t.cable(t.port(results.NodeSwitch, leaf, ""), adapter, rate)
	}
	return t
}

// uplinks cables a leaf to spine1, spine2..., at one rate each.
func (t *tree) uplinks(leaf string, rates ...string) *tree {
	for i, rate := range rates {
		t.cable(t.port(results.NodeSwitch, leaf, ""), t.port(results.NodeSwitch, fmt.Sprint("spine", i+1), ""), rate)
	}
	return t
}

// fatTree has HDR throughout, and an aggregation node on each leaf.
func fatTree(leaves, spines, hosts int) *tree {
	t := &tree{}
	for i := range leaves {
		t.hosts(fmt.Sprint("leaf", i+1), hosts, "n%d mlx5_0", "cx6", "4xHDR")
	}
	for i := range leaves {
		leaf := fmt.Sprint("leaf", i+1)
		t.uplinks(leaf, slices.Repeat([]string{"4xHDR"}, spines)...)
		t.cable(t.port(results.NodeSwitch, leaf, ""), t.port(results.NodeInternal, "sharp|"+leaf, ""), "1xSDR")
	}
	t.Origin = "guid of n1 mlx5_0"
	return t
}

// faults writes each finding as its severity, its code and the first end of each of its cables.
func (t *tree) faults() string {
	var lines []string
	for _, f := range Index(&t.Subnet).Faults() {
		line := fmt.Sprint(f.Severity, " ", f.Code)
		for _, link := range f.Links {
			line += " " + link.Ends[0].Label
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}
