package health

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/results"
)

// This file joins the readings with what the network says of its own switches.

// plugIn finds the switch of every port. Slurm's word counts only on a network where no cable was seen.
func (q *inquiry) plugIn() {
	q.site = cabling.Of(q.result.Hosts, q.Scan.Cabling)
	for _, n := range q.rails {
		n.plugs = make([]cabling.Plug, len(n.Ports))
		for i, port := range n.Ports {
			n.plugs[i] = q.site.Plug(port.Host, port.Device)
		}
		if i := slices.IndexFunc(n.plugs, func(p cabling.Plug) bool { return p.Subnet != nil }); i >= 0 {
			n.RatedMbit = slowLimit * float64(n.plugs[i].Subnet.RatedMbit())
			n.discountCollisions()
		}
		isSeen := slices.ContainsFunc(n.plugs, cabling.Plug.IsSeen)
		for i, plug := range n.plugs {
			if plug.IsSeen() == isSeen && plug.Switch != "" {
				n.Ports[i].Switch, n.SwitchesFrom, n.SwitchesAreSeen = plug.Switch, string(plug.Source), isSeen
			}
		}
	}
}

func (n *network) placements() []cabling.Placement {
	all := make([]cabling.Placement, len(n.Ports))
	for i, port := range n.Ports {
		all[i] = cabling.Placement{Host: port.Host, Device: port.Device, Plug: n.plugs[i]}
	}
	return all
}

// blameCabling returns the findings about switches and cables. It drops the suspects that a cable explains, so call
// it before those are charged.
func (q *inquiry) blameCabling() []blame {
	var blames []blame
	cables := cableBlames{}
	for _, subnet := range q.site.Subnets {
		for _, fault := range subnet.Faults() {
			if fault.Cable != nil {
				cables[fault.Cable] = cableBlame{len(blames), fault}
			}
			blames = append(blames, q.blameOfFault(fault))
		}
	}
	for _, n := range q.rails {
		blames = n.followRoutes(blames, cables)
		for _, f := range q.site.Miscabled(n.placements()) {
			blames = append(blames, q.waived(blame{Finding: f, subjects: subjectsOf(f)}))
		}
	}
	for _, f := range q.site.SlurmNotes() {
		blames = append(blames, blame{Finding: f})
	}
	return blames
}

// blameOfFault drains no host for its cable, which may be bad at either end, but does not let it pass.
func (q *inquiry) blameOfFault(fault cabling.Fault) blame {
	b := blame{Finding: fault.Finding}
	switch {
	case fault.IsElsewhere:
		b.Hosts, b.Ports = []string{}, nil
		b.Message += " That host is not in this check."
		if b.Severity == results.SeverityFail {
			b.Severity = results.SeverityWarn
		}
	case b.Severity == results.SeverityFail && len(b.Hosts) > 0:
		b.effect, b.subjects = leavesOpen, subjectsOf(b.Finding)
	}
	return q.waived(b)
}

// waived applies the specification's waivers, as to a charge.
func (q *inquiry) waived(b blame) blame {
	c := charge{severity: b.Severity, code: b.Code, effect: b.effect, subjects: b.subjects}
	c.waive(q)
	b.Severity, b.effect = c.severity, c.effect
	for _, sentence := range c.evidence {
		b.Message += " " + sentence
	}
	return b
}

// locate tells where the ports of each finding are plugged in: each of a few, or the one switch of many.
func (q *inquiry) locate(blames []blame) {
	const most = 4
	for i, b := range blames {
		if b.effect == informs || len(b.Links) > 0 || b.Code == cabling.Miscabled {
			continue
		}
		var sentences string
		switches := map[string]bool{}
		for _, subject := range b.subjects {
			plug := q.plugOf(subject)
			switches[plug.Switch] = true
			if name := subject.Host; plug.Switch != "" && len(b.subjects) <= most {
				if len(q.rails) > 1 {
					name += ":" + subject.Device
				}
				sentences += fmt.Sprintf(" %s is cabled to %s.", name, plug.Label)
			}
		}
		if len(b.subjects) > most && len(switches) == 1 && !switches[""] {
			sentences = fmt.Sprintf(" All of them are cabled to %s.", q.plugOf(b.subjects[0]).Switch)
		}
		blames[i].Message += sentences
	}
}

// plugOf returns where a port was seen to be plugged in. With no device it is the host's port, if hosts have just one.
func (q *inquiry) plugOf(port Endpoint) cabling.Plug {
	if port.Device == "" && len(q.rails) == 1 {
		port.Device = q.DeviceOf(port.Host)
	}
	if plug := q.site.Plug(port.Host, port.Device); plug.IsSeen() {
		return plug
	}
	return cabling.Plug{}
}

// addCabling completes a verdict with its ports' switches, its maps, and what was not learnt of either.
func (v *Verdict) addCabling(q *inquiry) {
	for i, port := range v.Ports {
		v.Ports[i].SwitchPort = q.plugOf(Endpoint{port.Host, port.Device}).Label
	}
	for _, subnet := range q.site.Subnets {
		m := subnet.Map(false)
		if !slices.ContainsFunc(m.Switches, func(s cabling.MapSwitch) bool { return len(s.Hosts) > 0 }) {
			m = subnet.Map(true)
		}
		v.Subnets, v.Maps = append(v.Subnets, subnet.Summary()), append(v.Maps, m)
		if subnet.Watched == 0 {
			v.NotTested = append(v.NotTested, fmt.Sprintf("The error counters of the switches in %s.", subnet.Source))
		}
	}
	for _, n := range q.rails {
		if m := n.mapOf(q.site); m != nil {
			v.Maps = append(v.Maps, m)
		}
	}
	for _, m := range v.Maps {
		m.Finish(v.Findings)
	}
	v.NotTested = append(v.NotTested, switchesNotTested(q)...)
}

func switchesNotTested(q *inquiry) []string {
	var notes, refused []string
	why, hasInfiniBand := "", false
	for _, host := range q.result.Hosts {
		hasInfiniBand = hasInfiniBand || len(cabling.InfiniBandPorts(host)) > 0
		if host.LLDPError != "" {
			why, refused = host.LLDPError, append(refused, host.Name)
		}
	}
	if hasInfiniBand && len(q.site.Subnets) == 0 && q.result.Kind == results.KindCheck {
		notes = append(notes, "The InfiniBand switches, and the cables between them; see --switches.")
	}
	if collided := collidedPaths(q); collided > 0 {
		notes = append(notes, fmt.Sprintf("The bandwidth of %s, whose streams shared a full cable with others.",
			units.Count(collided, "directed pair")))
	}
	if len(refused) > 0 {
		notes = append(notes, fmt.Sprintf("The switch ports of %s (%.200s), where lldpd runs: %s.",
			units.Count(len(refused), "host"), hostlist.Compact(refused), why))
	}
	return notes
}
