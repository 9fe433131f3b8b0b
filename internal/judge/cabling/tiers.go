package cabling

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// A cable's fellows cannot show a switch whose cables are all slow, or a cable that is down. So whole switches are
// compared with the others of their tier. Either may be by design, and is only a warning.

// tiered is a switch, and its cables to the tiers above and below it.
type tiered struct {
	*node
	// down has the cables to hosts too.
	up, down []*End
}

// tiers holds every switch of a subnet.
type tiers map[*node]*tiered

func (s *Subnet) tiers() tiers {
	m := s.Map(false)
	m.setTiers()
	tierOf := func(n *node) int {
		if !n.isSwitch() {
			return -1
		}
		return m.Switches[m.Switch(n.name)].Tier
	}
	all := tiers{}
	for _, n := range s.order {
		if !n.isSwitch() {
			continue
		}
		t := &tiered{node: n}
		for _, e := range n.ends {
			switch step := tierOf(e.far.node) - tierOf(n); {
			case step > 0:
				t.up = append(t.up, e)
			case step < 0 && !e.Cable.isInternal():
				t.down = append(t.down, e)
			}
		}
		all[n] = t
	}
	return all
}

// fastest returns the highest rate among some cables.
func fastest(ends []*End) (best rate) {
	for _, e := range ends {
		if c := e.Cable; c.Mbit() > best.mbit {
			best = rate{c.Mbit(), c.Rate()}
		}
	}
	return best
}

// unevenSwitches reports the switches that are cabled worse than their fellows.
func (s *Subnet) unevenSwitches(cables census) []results.Finding {
	all, answered := s.tiers(), s.answered()
	hasSilentPort := map[string]bool{}
	for _, port := range s.Unanswered {
		hasSilentPort[port.Node] = true
	}
	var findings []results.Finding
	var whole []*tiered // those whose cables are all known
	for _, n := range s.order {
		if t := all[n]; t != nil && answered(n) {
			findings = append(findings, all.slowSpine(t, cables)...)
			if !hasSilentPort[n.GUID] && len(t.up) > 0 {
				whole = append(whole, t)
			}
		}
	}
	for _, alike := range all.alike(whole) {
		findings = append(findings, missingUplinks(alike)...)
	}
	return findings
}

// slowSpine reports a switch if even its fastest cables down are slower than the other uplinks of the switches that
// they lead to. Its slower cables are judged one by one, and may lead to older switches.
func (all tiers) slowSpine(spine *tiered, cables census) []results.Finding {
	f := results.Finding{
		Severity: results.SeverityWarn, Code: BadLink,
		Advice: "That may be by design, as with an older switch. If it is not, check the speeds that its ports are set to, " +
			"and its firmware. Until then, routes through it are slower than the rest.",
	}
	own := fastest(spine.down)
	var others rate
	var below []string
	for _, e := range spine.down {
		lower := all[e.far.node]
		if lower == nil || e.Cable.Mbit() < own.mbit || cables.shortfallOf(e.Cable).seen != "" {
			continue
		}
		best := fastest(slices.DeleteFunc(slices.Clone(lower.up), func(up *End) bool { return up.far.node == spine.node }))
		switch {
		case best.mbit == 0 || own.mbit == 0:
			continue
		case best.mbit <= own.mbit:
			return nil
		case others.mbit == 0 || best.mbit < others.mbit:
			others = best
		}
		f.Links, below = append(f.Links, e.Cable.Link()), append(below, lower.name)
	}
	if len(below) == 0 {
		return nil
	}
	slices.SortFunc(below, compareNames)
	f.Message = fmt.Sprintf("The switch %s has %s at %s to %s, whose other uplinks reach %s.", spine.name,
		units.Count(len(f.Links), "cable"), own.name, brief(slices.Compact(below)), others.name)
	return []results.Finding{f}
}

// alike sorts switches into sets that hang from the same switches, directly or through each other, and whose fastest
// cables up and down have the same rates.
func (all tiers) alike(switches []*tiered) [][]*tiered {
	type key struct {
		pod      *node
		up, down int
	}
	podOf, isVisited, places := map[*node]*node{}, map[*node]bool{}, map[key]int{}
	var join func(n, pod *node)
	join = func(n, pod *node) {
		if podOf[n] != nil {
			return
		}
		podOf[n] = pod
		for _, up := range all[n].up {
			if above := up.far.node; !isVisited[above] {
				isVisited[above] = true
				for _, down := range all[above].down {
					if down.far.node.isSwitch() {
						join(down.far.node, pod)
					}
				}
			}
		}
	}
	var sets [][]*tiered
	for _, t := range switches {
		join(t.node, t.node)
		k := key{podOf[t.node], fastest(t.up).mbit, fastest(t.down).mbit}
		if _, isKnown := places[k]; !isKnown {
			places[k], sets = len(sets), append(sets, nil)
		}
		sets[places[k]] = append(sets[places[k]], t)
	}
	return sets
}

// missingUplinks reports those of some like switches that have fewer uplinks than half of them, or more, have.
func missingUplinks(alike []*tiered) []results.Finding {
	slices.SortStableFunc(alike, func(a, b *tiered) int { return len(b.up) - len(a.up) })
	usual := alike[(len(alike)-1)/2]
	var findings []results.Finding
	for _, t := range alike {
		// A switch with far fewer cables down needs as many fewer up.
		isSmaller := 4*len(t.up) <= 3*len(usual.up) && len(t.down)*len(usual.up) <= len(usual.down)*len(t.up)
		if len(t.up) >= len(usual.up) || isSmaller {
			continue
		}
		f := results.Finding{
			Severity: results.SeverityWarn, Code: BadLink,
			Message: fmt.Sprintf("The switch %s has %s, where others like it, such as %s, have %d.", t.name,
				units.Count(len(t.up), "uplink"), usual.name, len(usual.up)),
			Advice: "That may be by design. If it is not, find the port that is down with iblinkinfo --down, " +
				"and reseat or replace its cable.",
		}
		var names []string
		for _, above := range t.lacks(usual) {
			f.Links = append(f.Links, results.Link{Ends: [2]results.LinkEnd{t.anyPort(), above.anyPort()}})
			names = append(names, above.name)
		}
		if names != nil {
			f.Message += fmt.Sprintf(" It lacks a link to %s.", brief(names))
		}
		findings = append(findings, f)
	}
	return findings
}

// lacks returns the switches above to which a fellow has more cables, or nil if the two are not cabled to one plan.
func (t *tiered) lacks(fellow *tiered) []*node {
	spare := map[*node]int{}
	for _, e := range fellow.up {
		spare[e.far.node]++
	}
	for _, e := range t.up {
		spare[e.far.node]--
		if spare[e.far.node] < 0 {
			return nil
		}
	}
	var lacking []*node
	for _, e := range fellow.up {
		if above := e.far.node; spare[above] > 0 {
			lacking, spare[above] = append(lacking, above), 0
		}
	}
	return lacking
}

// anyPort is the end of a cable whose port is not known.
func (n *node) anyPort() results.LinkEnd {
	return results.LinkEnd{Label: n.name, Address: n.GUID, Name: n.name}
}
