package health

import (
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// symptom is one way in which a reading can be bad. A new one is a variable here, and its wording.
type symptom struct {
	// health is 1 for a reading that is just what is expected of the port, and falls towards 0.
	// It is false where the reading cannot tell.
	health func(n *network, r matrix.Reading, port matrix.ID) (float64, bool)
	// A port is a suspect when its paths are under portLimit, and one path when it is under pairLimit.
	portLimit, pairLimit float64
	// share is how many of a port's paths must be bad for the port to be the suspect.
	share float64
	// clearsFrom is the health of a reading that no port with the fault could have given.
	// At zero, only a retest clears a port.
	clearsFrom float64
	// spellLimit is the health under which a reading counts in the tally of faults that come and go. Zero keeps no tally.
	spellLimit float64
	// control picks the figure of a sound pair that retests are compared with. It is set where other load can
	// cause the symptom.
	control func(control) float64

	// required is set where a port passes only on a reading that is free of the symptom.
	required bool
	// sharesLinks is set where streams beside a pair can cause the symptom.
	sharesLinks bool
	// latest judges a path by its last reading, not its best: a cable can fail during a check.
	latest bool
	// oneWay keeps a port's sending and receiving apart.
	oneWay bool
	// thorough asks retests to send more packets than a survey does.
	thorough bool
	// explains reports whether a path that has this symptom needs no later one. Nil means always.
	explains func(matrix.Path) bool
	// isUsersLimit is set for a limit that the user gives, which may be given only after the check.
	isUsersLimit bool
}

const (
	// slowLimit is the share of its bar that a port must reach.
	slowLimit = 0.9
	// rampMicroseconds is the latency from which a short stream reads low, whatever the link can carry.
	rampMicroseconds = 500
	// lossLimit is the share of packets that may be lost. It lets a retest's many datagrams lose one or two.
	lossLimit = 0.0003
)

var (
	// corrupt has no survey, since no later reading clears it.
	corrupt = symptom{health: dataHealth, portLimit: 1, pairLimit: 1, thorough: true}

	blackHole = symptom{health: mtuHealth, portLimit: 1, pairLimit: 1, share: 0.75, clearsFrom: 1}
	// A loss of 1 in 1,000 spares about half of a survey's readings, so few bad paths make a suspect.
	lossy = symptom{
		health: lossHealth, portLimit: 1, pairLimit: 1, share: 0.25, spellLimit: 1, latest: true, thorough: true,
	}
	cutOff = symptom{
		health: reachHealth, portLimit: 1, pairLimit: 1, share: 0.75, clearsFrom: 1, spellLimit: 1, latest: true,
	}
	laggard = symptom{
		health: latencyHealth, portLimit: 1.0 / 2, pairLimit: 1.0 / 3, share: 0.75, clearsFrom: 0.75, spellLimit: 1.0 / 4,
		control:  func(c control) float64 { return c.latency },
		explains: func(p matrix.Path) bool { return p.Latency() > rampMicroseconds },
	}
	slow = symptom{
		health: bandwidthHealth, portLimit: slowLimit, pairLimit: 0.85, share: 0.75, clearsFrom: 0.95, spellLimit: 0.8,
		control: func(c control) float64 { return c.bandwidth }, required: true, sharesLinks: true, oneWay: true,
	}
	underFloor = symptom{
		health: floorHealth, portLimit: 1, pairLimit: 1, share: 1, clearsFrom: 1, required: true, sharesLinks: true,
		isUsersLimit: true,
	}
	overCeiling = symptom{health: ceilingHealth, portLimit: 1, pairLimit: 1, share: 1, clearsFrom: 1, isUsersLimit: true}

	// railSymptoms come in the order that they explain each other: a path that loses packets is slow too.
	railSymptoms = []*symptom{&blackHole, &lossy, &cutOff, &laggard, &slow, &underFloor, &overCeiling}

	// slowTogether is a host whose ports are sound alone, and slow when all of them stream. It has no bad pairs.
	slowTogether = symptom{
		health: bandwidthHealth, portLimit: 0.8, share: 0.75, clearsFrom: 0.9,
		control: func(c control) float64 { return c.bandwidth }, required: true, sharesLinks: true, oneWay: true,
	}
)

func passes(ok bool) float64 {
	if ok {
		return 1
	}
	return 0
}

func dataHealth(_ *network, r matrix.Reading, _ matrix.ID) (float64, bool) {
	return passes(!r.Pair.HasWrongData()), true
}

func mtuHealth(_ *network, r matrix.Reading, _ matrix.ID) (float64, bool) {
	d := r.Pair.Datagrams
	if d == nil || d.PathMTU == 0 {
		return 0, false
	}
	return passes(d.PathMTU >= d.MTU), true
}

// lossHealth does not count TCP's retransmits: TCP finds a link's rate by overfilling its queue.
func lossHealth(n *network, r matrix.Reading, _ matrix.ID) (float64, bool) {
	d := r.Pair.Datagrams
	if d != nil && float64(d.Lost) > lossLimit*float64(d.Sent) {
		return 0, true
	}
	if r.Pair.Path == results.PathRDMA && (r.Pair.Purpose == "" || r.Pair.Purpose == results.PurposeControl) {
		isTooMuch := lossOf(n, r).isTooMuch()
		return passes(!isTooMuch), isTooMuch || r.Mbit > 0 || r.Pair.Error != "" || d != nil && d.Sent > 0
	}
	return 1, d != nil && d.Sent > 0
}

// counts reports whether a counter is one of a port's own.
func counts(c results.Counter, port results.Port) bool {
	return c.Host == port.Host && (port.Device == "" || c.Device == port.Device || c.Device == port.Interface)
}

func reachHealth(n *network, r matrix.Reading, _ matrix.ID) (float64, bool) {
	return passes(r.Pair.Error == ""), !n.Imported && !r.Pair.HasWrongData()
}

func latencyHealth(n *network, r matrix.Reading, _ matrix.ID) (float64, bool) {
	if r.Latency <= 0 {
		return 0, false
	}
	expected := n.layout.ExpectedLatency(r.Ends)
	return n.LatencyRatio(expected, r.Latency), expected > 0
}

func bandwidthHealth(n *network, r matrix.Reading, port matrix.ID) (float64, bool) {
	bar := n.limits[port].barMbit
	return r.Mbit / bar, r.Mbit > 0 && bar > 0
}

func floorHealth(n *network, r matrix.Reading, port matrix.ID) (float64, bool) {
	hasFloor := n.limits[r.From].floorMbit > 0 || n.limits[r.To].floorMbit > 0
	return r.Mbit / n.limits[port].floorOr(slowLimit), r.Mbit > 0 && hasFloor
}

func ceilingHealth(n *network, r matrix.Reading, port matrix.ID) (float64, bool) {
	ceiling := n.limits[port].ceilingMicroseconds
	return ceiling / r.Latency, r.Latency > 0 && ceiling > 0
}

// ofReading returns a reading's health. A reading is bad only if neither the hardware of an end, nor a thin
// uplink on the way, accounts for it.
func (s *symptom) ofReading(n *network, r matrix.Reading) (health float64, known bool) {
	for _, port := range [2]matrix.ID{r.From, r.To} {
		if h, ok := s.health(n, r, port); ok {
			health, known = max(health, h), true
		}
	}
	if known && s == &slow {
		if limit, thin := n.uplinkLimit(r); thin {
			health = max(health, r.Mbit/limit)
		}
	}
	return health, known
}

// decisive returns the reading that speaks for a path, and its health.
func (s *symptom) decisive(n *network, p matrix.Path) (best matrix.Reading, health float64, known bool) {
	for _, r := range p {
		if h, ok := s.ofReading(n, r); ok && (!known || s.latest || h >= health) {
			best, health, known = r, h, true
		}
	}
	return best, health, known
}

// portLimit returns the health that a port must reach. With only two ports, all that can be judged is their path.
func (n *network) portLimit(s *symptom) float64 {
	if len(n.Ports) == 2 && s.pairLimit > 0 {
		return s.pairLimit
	}
	return s.portLimit
}

// pairLimit returns the health that a single path must reach.
func (n *network) pairLimit(s *symptom) float64 {
	if len(n.Ports) == 2 {
		return n.portLimit(s)
	}
	return s.pairLimit
}
