package health

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/internal/judge/health/routed"
	"github.com/mpibench/mpibench/internal/judge/health/topology"
	"github.com/mpibench/mpibench/results"
)

// This file words the warnings about routed networks.

// chargeUncoveredLinks names the cables that were seen, and that are neither shown to be sound nor blamed.
func chargeUncoveredLinks(n *network, hasFault bool) []charge {
	if !n.isOver {
		return nil
	}
	c := charge{
		severity: results.SeverityWarn, code: NotCovered, effect: leavesOpen,
		advice: "Run again with a larger --budget, when nothing else is using these hosts or the network.",
	}
	switch cables := n.routing.Summary().CablesNotCovered; {
	case len(cables) > 0:
		names := make([]string, len(cables))
		for i, ends := range cables {
			names[i] = fmt.Sprintf("between %s and %s", ends[0], ends[1])
		}
		c.seen = fmt.Sprintf("No flow shows that %s%s can carry what the others do: %s.",
			units.Count(len(cables), "cable"), n.where(), firstFew(names))
		if hasFault {
			c.evidence = []string{"A bad link hides the state of the cables whose flows all meet it."}
			c.advice = "Do not take such a cable for sound. Run again once the other faults are mended."
		}
	case !hasFault && n.routing.LacksFlows():
		c.seen = fmt.Sprintf("Too few flows were tried to cover the equal-cost paths%s, "+
			"whose routers do not all answer.", n.where())
	default:
		return nil
	}
	return []charge{c}
}

func firstFew(texts []string) string {
	const most = 6
	if len(texts) <= most {
		return strings.Join(texts, "; ")
	}
	return fmt.Sprintf("%s; and %s more", strings.Join(texts[:most], "; "), number(len(texts)-most))
}

// describeRouter says what several bad cables have in common. It returns "" for nil.
func describeRouter(r *routed.SharedRouter) string {
	if r == nil {
		return ""
	}
	text := fmt.Sprintf("It is one of %d bad cables that seem to share a switch (%s).", r.Cables, firstFew(r.Addresses))
	if !r.HasSoundLink {
		text += " No flow through that switch did well, so the fault may be in the switch, or in its other cables."
	}
	return text
}

// narrowLink starts the charge of a link whose smaller MTU a router reports.
func narrowLink() charge {
	return charge{severity: results.SeverityWarn, code: BadLink, evidence: []string{
		"TCP adapts to that, but RoCE and other traffic that does not will lose its larger packets.",
	}}
}

func chargeNarrowPairs(n *network, f routed.Fault) charge {
	c, first := narrowLink(), f.Bad[0]
	c.seen = fmt.Sprintf("The flows of %s%s, such as %s to %s, %s.", units.Count(len(f.Bad), "pair"), n.where(),
		n.name(first.From), n.name(first.To), harm(f))
	c.evidence = append(c.evidence, "The link could not be named: too few routes are known, "+
		"or hosts remember that MTU from before the check.")
	c.advice = "Compare the MTU of the ports between the switches. Or run ip route flush cache on each host, and check again."
	return c
}

// chargeTracedUplinks words a thin cut whose two sides are not the groups that traces show. No one link joins those.
func chargeTracedUplinks(n *network, u *topology.ThinUplink, c charge) []charge {
	leaves := n.routing.PeerLeaves()
	isLeaf := func(side []matrix.ID) bool {
		return slices.ContainsFunc(leaves, func(leaf []matrix.ID) bool { return slices.Equal(leaf, side) })
	}
	if len(leaves) < 2 || len(u.Groups) != 2 || len(leaves) == 2 && isLeaf(u.Groups[0]) && isLeaf(u.Groups[1]) {
		return nil
	}
	list := func(ports []matrix.ID) string { return describe(n.endpoints(ports), false) }
	names := make([]string, len(leaves))
	for i, leaf := range leaves {
		names[i] = list(leaf)
	}
	c.subjects = n.endpoints(distinct(slices.Concat(leaves...)))
	c.seen = fmt.Sprintf("The uplinks of the %d groups that traces show%s (%s) carry as little as %s.", len(leaves),
		n.where(), firstFew(names), uplinkFigures(u))
	if i := slices.IndexFunc(u.Groups, isLeaf); i >= 0 {
		c.evidence = slices.Insert(c.evidence, 0, fmt.Sprintf("That was measured at those of %s.", list(u.Groups[i])))
	}
	return []charge{c}
}

func uplinkFigures(u *topology.ThinUplink) string {
	return fmt.Sprintf("%s for %s at once, where a pair within a group gets %s: %.1f to 1", units.BitRate(u.Mbit),
		units.Count(u.Pairs, "pair"), units.BitRate(u.WithinMbit), u.WithinMbit*float64(u.Pairs)/u.Mbit)
}
