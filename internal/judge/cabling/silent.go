package cabling

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// answered returns a test of whether a node answered by any route.
func (s *Subnet) answered() func(*node) bool {
	reached := s.Reached(s.Unanswered)
	return func(n *node) bool { return len(s.Unanswered) == 0 || reached[n.GUID] }
}

// silences reports what lies behind the ports that got no answer.
func (s *Subnet) silences() []Fault {
	var faults []Fault
	var silent []*node
	var unknown []results.SubnetPort
	answered, cablesTo := s.answered(), map[*node][]*End{}
	for _, port := range s.Unanswered {
		switch e := s.endAt(port); {
		case s.nodes[port.Node] == nil || e != nil && e.Cable.isInternal():
		case e == nil:
			unknown = append(unknown, port)
		case answered(e.far.node):
			f := Fault{Cable: e.Cable, Finding: results.Finding{
				Severity: results.SeverityWarn, Code: BadLink, Advice: CableAdvice,
				Message: fmt.Sprintf("The cable %s has a link, but management packets do not cross it.", e.Cable),
			}}
			f.setCable(e.Cable)
			faults = append(faults, f)
		default:
			if cablesTo[e.far.node] == nil {
				silent = append(silent, e.far.node)
			}
			cablesTo[e.far.node] = append(cablesTo[e.far.node], e)
		}
	}
	for _, n := range silent {
		faults = append(faults, silentNode(n, cablesTo[n]))
	}
	if len(unknown) > 0 {
		faults = append(faults, s.silentStranger(unknown))
	}
	return faults
}

const silentAdvice = "Check its power and its log, and restart it. It may still pass traffic, but the subnet " +
	"manager cannot route through it."

func silentNode(n *node, from []*End) Fault {
	var f Fault
	var ports []string
	slices.SortStableFunc(from, func(a, b *End) int { return compareNames(a.node.name, b.node.name) })
	for _, e := range from {
		f.setCable(e.Cable)
		ports = append(ports, e.linkEnd().Label)
	}
	if n.isSwitch() {
		f.Severity, f.Code, f.Advice = results.SeverityFail, SilentSwitch, silentAdvice
		f.Message = fmt.Sprintf("The switch %s does not answer, though it has a link from %s. "+
			"Its cables, and any hosts behind it, were not checked.", n.name, brief(ports))
		return f
	}
	f.Severity, f.Code = results.SeverityWarn, Unread
	f.Message = fmt.Sprintf("The adapter of %s does not answer, though it has a link from %s.", n.name, brief(ports))
	f.Advice = "Check whether that host has hung, or is still starting."
	return f
}

// silentStranger reports the ports whose far end not even the subnet manager knows. It is taken for a switch if a
// switch without hosts leads to it, or if every leaf does. Otherwise it may be hosts that have hung.
func (s *Subnet) silentStranger(ports []results.SubnetPort) Fault {
	f := Fault{Finding: results.Finding{
		Severity: results.SeverityWarn, Code: Unread,
		Advice: "Follow the cables, and check whether a switch or a host has hung there.",
	}}
	var labels []string
	leaves, isSwitch := map[*node]bool{}, false
	for _, port := range ports {
		n := s.nodes[port.Node]
		near := n.linkEnd(port.Port)
		f.Links = append(f.Links, results.Link{Ends: [2]results.LinkEnd{near, {Label: "unknown"}}})
		labels = append(labels, near.Label)
		if n.hasHosts() {
			leaves[n] = true
		} else {
			isSwitch = true
		}
	}
	lacksOne := func(n *node) bool { return n.hasHosts() && !leaves[n] }
	what := "A switch or a host"
	if isSwitch || len(leaves) > 1 && !slices.ContainsFunc(s.order, lacksOne) {
		what, f.Severity, f.Code, f.Advice = "A switch", results.SeverityFail, SilentSwitch, silentAdvice
	}
	slices.Sort(labels)
	f.Message = fmt.Sprintf("%s does not answer behind %s with a link: %s. Its name could not be learnt, and what "+
		"lies behind it was not checked.", what, units.Count(len(ports), "port"), brief(labels))
	return f
}

func (n *node) hasHosts() bool {
	return n.isSwitch() && slices.ContainsFunc(n.ends, func(e *End) bool { return e.far.node.Kind == results.NodeAdapter })
}
