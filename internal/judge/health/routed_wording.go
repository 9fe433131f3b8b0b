package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/internal/judge/health/routed"
	"github.com/mpibench/mpibench/results"
)

// chargeRoutes reports the faults between a network's routers, and the links that went untested.
func chargeRoutes(n *network) []charge {
	if n.routing == nil {
		return nil
	}
	var charges []charge
	hasFault := false
	for _, f := range n.routing.Faults() {
		hasFault = hasFault || f.IsConfirmed && f.Symptom != routed.Narrow
		switch {
		case !f.IsConfirmed:
			charges = append(charges, chargeDoubtfulFlow(n, f))
		case len(f.Cables) > 0:
			charges = append(charges, chargeCables(n, f))
		case f.Symptom == routed.Narrow:
			charges = append(charges, chargeNarrowPairs(n, f))
		default:
			charges = append(charges, chargeUnnamedLink(n, f))
		}
	}
	return append(charges, chargeUncoveredLinks(n, hasFault)...)
}

// chargeThinLeaves completes the charge of an oversubscribed network,
// if some leaves' routes are all slower than a host.
func chargeThinLeaves(n *network, c charge) []charge {
	if n.routing == nil {
		return nil
	}
	ports, mbit := n.routing.Thin()
	if len(ports) == 0 {
		return nil
	}
	c.subjects = n.endpoints(ports)
	c.seen = fmt.Sprintf("Between %s and other groups%s, "+
		"even the best route carries as little as %s (within a group: %s).",
		describe(c.subjects, false), n.where(), units.BitRate(mbit), units.BitRate(n.Ports[ports[0]].NormalMbit))
	return []charge{c}
}

// badLink starts the charge of a confirmed fault. It lets the hosts pass, since each did well on other routes.
func badLink(n *network, f routed.Fault) charge {
	if f.Symptom == routed.Narrow {
		return narrowLink()
	}
	retested := fmt.Sprintf("Confirmed in %d of %[1]d retests of one flow, %s", f.Retests, describeFlow(n, f))
	if f.Controls > 0 {
		retested += ", while another flow between those hosts did well"
	}
	evidence := []string{retested + ".", "It is no host's fault."}
	return charge{severity: results.SeverityFail, code: BadLink, evidence: evidence}
}

func describeFlow(n *network, f routed.Fault) string {
	return fmt.Sprintf("from port %d of %s to port %d of %s", f.Route.SourcePort, n.name(f.Example.From),
		f.Route.DestinationPort, n.name(f.Example.To))
}

// harm says what happens to a fault's flows, as in "carry 20 Mbit/s (other routes: 96 Mbit/s)".
func harm(f routed.Fault) string {
	switch {
	case f.Symptom == routed.Lossy:
		sent, lost, _ := countDatagrams(f.Bad)
		return fmt.Sprintf("lose %s%% of their packets on an idle path (%s of %s datagrams)",
			units.Digits(100*float64(lost)/float64(sent), 2), number(lost), number(sent))
	case f.Symptom == routed.BlackHole:
		d := f.Bad[0].Pair.Datagrams
		return fmt.Sprintf("lose every packet over %s bytes, though both hosts have an MTU of %s or more",
			number(d.PathMTU), number(d.MTU))
	case f.Symptom == routed.Narrow:
		return fmt.Sprintf("have a path MTU of %s bytes (other routes between the same groups: %s)",
			number(f.Bad[0].Pair.Datagrams.MTU), number(f.OthersMTU))
	case f.Mbit() == 0:
		return "fail"
	}
	return fmt.Sprintf("carry %s (other routes: %s)", units.BitRate(f.Mbit()), units.BitRate(f.OthersMbit))
}

var linkRepairs = map[routed.Symptom]string{
	routed.Narrow:    "Raise the MTU of the switch ports at both ends.",
	routed.BlackHole: "Raise the MTU of the switch ports at both ends.",
	routed.Lossy: "Read the error counters of the switch ports at both ends, " +
		"and reseat or replace the cable and its transceivers.",
	routed.Slow: "Check the rate that the switch ports at both ends trained to, " +
		"any traffic shaping, and other traffic on it.",
}

func chargeCables(n *network, f routed.Fault) charge {
	c, first := badLink(n, f), f.Cables[0]
	var names, places []string
	for _, cable := range f.Cables {
		link := n.linkOf(cable)
		c.links = append(c.links, link)
		c.subjects = append(c.subjects, n.portsOn(cable.Hosts)...)
		names = append(names, fmt.Sprintf("between %s and %s", cable.Ends[0], cable.Ends[1]))
		if len(cable.Hosts) > 0 {
			leaf := "the switch of " + describe(wholeHosts(cable.Hosts), false)
			if name := link.Ends[0].Name; name != "" {
				leaf = name + ", " + leaf
			}
			places = append(places, fmt.Sprintf("%s is on %s.", cable.Ends[0], leaf))
		}
	}
	which, way := "the cable "+names[0], ""
	switch {
	case len(names) > 1:
		which = "the cables " + strings.Join(names, ", and ")
		way = "Every flow that crosses one of these crosses the rest, so the fault may be in any of them."
	case f.Ways[0] && f.Ways[1]:
		way = "That holds both ways."
	case f.Ways[0]:
		way = "That was seen towards " + first.Ends[1] + "."
	default:
		way = "That was seen towards " + first.Ends[0] + "."
	}
	if len(names) == 1 && f.Ways[0] != f.Ways[1] && !f.HasSoundWay && f.Symptom != routed.Narrow {
		way += " No flow shows that it is sound the other way."
	}
	c.seen = fmt.Sprintf("Flows across %s%s %s.", which, n.where(), harm(f))
	if slices.ContainsFunc(f.Cables, func(cable routed.Cable) bool { return !cable.IsExact }) {
		places = append(places,
			"The switches answer with these addresses, which may not be those of the cable's own ports.")
	}
	share := fmt.Sprintf("%s of %s there had the fault.", number(len(f.Bad)), units.Count(f.Flows, "flow"))
	c.evidence = slices.Concat([]string{way}, places, []string{describeRouter(f.Router), share}, c.evidence)
	c.advice = linkRepairs[f.Symptom]
	if f.Controls > 0 {
		c.advice += " Until it is mended, shut the link down, so that flows take the other routes."
	}
	return c
}

// linkOf names a cable's leaf, if its hosts have all heard one name for it.
func (n *network) linkOf(cable routed.Cable) (link results.Link) {
	for i, address := range cable.Ends {
		link.Ends[i] = results.LinkEnd{Label: address, Address: address}
	}
	var names []string
	for _, port := range n.Ports {
		if n.SwitchesAreSeen && port.Switch != "" && slices.Contains(cable.Hosts, port.Host) {
			names = append(names, port.Switch)
		}
	}
	if len(slices.Compact(names)) == 1 {
		link.Ends[0].Name, link.Ends[0].Label = names[0], names[0]
	}
	return link
}

// portsOn returns some hosts' ports on the network.
func (n *network) portsOn(hosts []string) []Endpoint {
	return n.endpoints(n.Where(func(port matrix.ID) bool { return slices.Contains(hosts, n.Ports[port].Host) }))
}

func chargeUnnamedLink(n *network, f routed.Fault) charge {
	c, others := badLink(n, f), "the other groups"
	if f.Groups[1] != nil {
		others = describe(n.endpoints(f.Groups[1]), false)
	}
	c.subjects = n.endpoints(slices.Concat(f.Groups[0], f.Groups[1]))
	c.seen = fmt.Sprintf("%s of %s (%.0f%%) between %s and %s%s %s.", number(len(f.Bad)), units.Count(f.Flows, "flow"),
		100*float64(len(f.Bad))/float64(f.Flows), describe(n.endpoints(f.Groups[0]), false), others, n.where(), harm(f))
	hops := make([]string, len(f.Route.Hops))
	for i, hop := range f.Route.Hops {
		hops[i] = cmp.Or(hop, "*")
	}
	why := "sound flows pass the same routers, as they would with a bond between two of them"
	switch {
	case f.Route.Changed:
		why = "the same ports do not keep to one route"
	case !f.Route.Arrived || len(hops) < 2 || slices.Contains(hops[1:], "*"):
		why = "routers on the way do not answer a trace"
	}
	c.evidence = slices.Insert(c.evidence, 0, fmt.Sprintf("The link could not be named: %s.", why))
	if slices.ContainsFunc(hops, func(hop string) bool { return hop != "*" }) {
		c.evidence = slices.Insert(c.evidence, 2, fmt.Sprintf("Its route is %s.", strings.Join(hops, ", ")))
	}
	c.advice = "Ask the switches which uplink, or which member of a bond, that flow takes. " + linkRepairs[f.Symptom]
	return c
}

func chargeDoubtfulFlow(n *network, f routed.Fault) charge {
	return charge{
		severity: results.SeverityWarn, code: Unconfirmed, effect: leavesOpen,
		subjects: n.endpoints([]matrix.ID{f.Example.From, f.Example.To}),
		seen:     fmt.Sprintf("Flows %s %s.", describeFlow(n, f), harm(f)),
		evidence: []string{"The check ended before retests could tell whether a link on their route is at fault."},
		advice:   "Run again with a larger --budget, or on fewer hosts.",
	}
}

// addRoutes completes a verdict with a summary of each routed network, and what could not be tested there.
func (v *Verdict) addRoutes(q *inquiry) {
	for _, n := range q.rails {
		if n.routing == nil {
			continue
		}
		sum := n.routing.Summary()
		v.Routes = append(v.Routes, sum)
		if !sum.HasStreams {
			v.NotTested = append(v.NotTested, fmt.Sprintf("The bandwidth of each link between routers%s: "+
				"this path or adapter chooses its own source ports, so only datagrams were traced.", n.where()))
		}
		if sum.IsBlind {
			v.NotTested = append(v.NotTested, fmt.Sprintf("Whether every equal-cost path%s was covered: "+
				"routers do not all answer a trace. At least %s left each group, and entered it.",
				n.where(), units.Count(sum.FewestFlows, "flow")))
		}
	}
}
