package health

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/internal/judge/health/topology"
	"github.com/mpibench/mpibench/results"
)

// Link is a sender and a receiver to measure.
type Link struct {
	From, To Endpoint
	// Together asks for a stream between each of the two hosts' ports at once. The endpoints then name no device.
	Together bool
}

// Endpoint names a host's port.
type Endpoint struct{ Host, Device string }

func (n *network) link(e matrix.Ends) Link {
	from, to := n.Ports[e.From], n.Ports[e.To]
	return Link{From: Endpoint{from.Host, from.Device}, To: Endpoint{to.Host, to.Device}, Together: n.isWholeHosts}
}

// Questions is what a running check has not yet settled. It holds for the result as it was when it was made.
type Questions struct{ q *inquiry }

// Ask judges a result so far.
func Ask(r *results.Result) Questions { return Questions{inquire(r)} }

// PortRetests returns one more reading for each port that is a suspect, or that nothing vouches for.
func (a Questions) PortRetests() []Retest {
	var all []Retest
	for _, n := range a.q.rails {
		all = append(all, retestsOf(n, false)...)
	}
	return all
}

// Retests returns one more reading for everything that is in doubt. It is empty once no reading would help.
func (a Questions) Retests() []Retest {
	var all []Retest
	for _, n := range a.q.networks() {
		all = append(all, retestsOf(n, true)...)
	}
	return all
}

// Controls returns some sound pairs, spread over the cluster, to measure after retests.
func (a Questions) Controls() []Link {
	var links []Link
	for _, n := range a.q.rails {
		var sound []matrix.Ends
		for p := range n.Paths() {
			if n.isControl(p) {
				sound = append(sound, p.Ends())
			}
		}
		for i := range min(len(sound), mostChoices) {
			links = append(links, n.link(sound[i*len(sound)/min(len(sound), mostChoices)]))
		}
	}
	return links
}

func (n *network) isControl(p matrix.Path) bool {
	e := p.Ends()
	if !n.Alive(e) || n.accused[matrix.Sender][e.From] || n.accused[matrix.Receiver][e.To] || p.Mbit() == 0 {
		return false
	}
	for _, sym := range []*symptom{&blackHole, &lossy, &cutOff, &laggard, &slow} {
		if _, health, known := sym.decisive(n, p); known && health < n.portLimit(sym) {
			return false
		}
	}
	return true
}

// HostSet is hosts that are ready to stream to each other on all their ports at once.
type HostSet struct {
	Hosts []string
	// AmpleMbit is a sum of streams that shows no bottleneck in a pair of them.
	AmpleMbit float64
}

// WholeHosts returns each set of sound hosts that are on the same several networks.
func (a Questions) WholeHosts() []HostSet {
	var sets []HostSet
	for _, n := range a.q.wholeHosts {
		alive := n.Where(func(port matrix.ID) bool { return !n.Ports[port].Lost })
		sets = append(sets, HostSet{n.Hosts(alive), slowTogether.portLimit * n.fullMbit})
	}
	return sets
}

// Splits returns for each network the groups of sound ports whose links to each other are worth loading next.
func (a Questions) Splits() []results.Split {
	var splits []results.Split
	for _, n := range a.q.rails {
		full := slices.Repeat([]float64{1}, len(n.Ports))
		ceilings := [2][]float64{full, slices.Clone(full)}
		for _, s := range n.suspects {
			if s.symptom == &slow && s.scope == onePort {
				ceilings[s.roles[0]][s.port] = s.health
			}
		}
		ceiling := func(e matrix.Ends) float64 {
			return passes(n.Alive(e)) * min(ceilings[matrix.Sender][e.From], ceilings[matrix.Receiver][e.To])
		}
		sound := n.Where(func(port matrix.ID) bool { return !n.Ports[port].Lost && !n.isAccused(port) })
		if n.isCable() || n.surveyOf(&cutOff).sound == 0 {
			continue
		}
		if split, worthIt := n.layout.NextSplit(sound, ceiling); worthIt {
			splits = append(splits, split)
		}
	}
	return splits
}

// Narrowest returns the split to load while latency is measured across it, counted from 1, or else 0.
func (a Questions) Narrowest() int {
	var narrowest *topology.Bisection
	for _, n := range a.q.rails {
		if b := n.layout.Bisection(); b != nil && (narrowest == nil || b.Share < narrowest.Share) {
			narrowest = b
		}
	}
	if narrowest == nil {
		return 0
	}
	return narrowest.Split
}

// IsAlarming reports whether a new reading is bad enough to retest at once, before a fault can pass.
func (a Questions) IsAlarming(pair *results.Pair) bool {
	m, e, found := a.q.Locate(pair)
	i := slices.IndexFunc(a.q.rails, func(n *network) bool { return n.Matrix == m })
	if !found || i < 0 {
		return false
	}
	n, r := a.q.rails[i], matrix.NewReading(e, pair)
	return slices.ContainsFunc(n.surveys, func(s *survey) bool {
		health, known := s.symptom.ofReading(n, r)
		return known && health < s.symptom.spellLimit && !s.inTraffic(r)
	})
}

// MayBeThin reports whether the rounds so far across a split, counted from 1, leave an uplink in doubt.
func MayBeThin(r *results.Result, split int) bool {
	return slices.ContainsFunc(measureUp(r).Matrices, func(m *matrix.Matrix) bool {
		return m.Network == r.Scan.Splits[split-1].Network && topology.MayBeThin(m, split)
	})
}
