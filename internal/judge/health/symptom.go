package health

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// symptom is one way in which a reading can be bad.
type symptom struct {
	// health is 1 for a normal reading and falls towards 0. It is false where the reading cannot tell.
	health func(*matrix, reading) (float64, bool)
	// A host is a suspect when its paths are under hostLimit, and one path when it is under pairLimit.
	hostLimit, pairLimit float64
	// share is how many of a host's paths must be bad for the host to be the suspect.
	share float64
	// graded marks a figure that other load can spoil, so that its retests need controls.
	graded bool
	// sudden judges a path by its last reading, not its best: a host can die during a scan.
	sudden bool
	// oneWay keeps a host's sending and receiving apart.
	oneWay bool
	// explains reports whether a path that has this symptom needs no later one. Nil means always.
	explains func(*path) bool
	word     func(*matrix, *suspect) blame
}

// symptoms come in the order that they explain each other: a path that loses packets is slow too.
var (
	blackHole, lossy, cutOff, laggard, slow, underMinimum symptom

	symptoms = []*symptom{&blackHole, &lossy, &cutOff, &laggard, &slow, &underMinimum}
)

func init() { // the wording refers back to the symptoms
	blackHole = symptom{health: mtuHealth, hostLimit: 1, pairLimit: 1, share: 0.75, word: wordMTU}
	lossy = symptom{health: lossHealth, hostLimit: 1, pairLimit: 1, share: 0.6, word: wordLoss}
	cutOff = symptom{health: reachHealth, hostLimit: 1, pairLimit: 1, share: 0.75, sudden: true, word: wordUnreachable}
	laggard = symptom{
		health: latencyHealth, hostLimit: 1.0 / 2, pairLimit: 1.0 / 3, share: 0.75, graded: true, word: wordLatency,
		explains: func(p *path) bool { return p.latency > rampMicroseconds },
	}
	slow = symptom{health: bandwidthHealth, hostLimit: 0.9, pairLimit: 0.85, share: 0.75, graded: true, oneWay: true, word: wordSlow}
	underMinimum = symptom{health: minimumHealth, hostLimit: 1, pairLimit: 1, share: 1, word: wordMinimum}
}

const (
	// rampMicroseconds is the latency from which a short stream reads low, whatever the link can carry.
	rampMicroseconds = 500
	// wakeMicroseconds is how far latency varies with the scheduler alone, where ranks sleep.
	wakeMicroseconds = 100
	// lossLimit lets a retest's many datagrams lose one.
	lossLimit = 0.0003
)

// lossCounters rise when a packet of an RDMA connection was lost or damaged. Timeouts are not
// among them, since a busy host causes those too.
var lossCounters = []string{
	"out_of_sequence", "packet_seq_err", "out_of_seq_request", "rcvd_seq_err",
	"port_rcv_errors", "symbol_error",
}

func passes(ok bool) float64 {
	if ok {
		return 1
	}
	return 0
}

func mtuHealth(_ *matrix, r reading) (float64, bool) {
	d := r.Datagrams
	if d == nil || d.PathMTU == 0 {
		return 0, false
	}
	return passes(d.PathMTU >= d.MTU), true
}

// lossHealth does not count TCP's retransmits: TCP finds a link's rate by overfilling its queue.
func lossHealth(_ *matrix, r reading) (float64, bool) {
	sent, lost := countDatagrams([]reading{r})
	if float64(lost) > lossLimit*float64(sent) {
		return 0, true
	}
	if r.Path == results.PathRDMA && (r.Purpose == "" || r.Purpose == results.PurposeControl) {
		return passes(!slices.ContainsFunc(r.Counters, func(c results.Counter) bool { return slices.Contains(lossCounters, c.Name) })), true
	}
	return 1, sent > 0
}

func countDatagrams(readings []reading) (sent, lost int) {
	for _, r := range readings {
		if r.Datagrams != nil {
			sent, lost = sent+r.Datagrams.Sent, lost+r.Datagrams.Lost
		}
	}
	return sent, lost
}

func reachHealth(_ *matrix, r reading) (float64, bool) { return passes(r.Error == ""), true }

func latencyHealth(m *matrix, r reading) (float64, bool) {
	return m.latencyRatio(m.latencies.expected(r.ends), r.LatencyMicroseconds), r.LatencyMicroseconds > 0
}

// latencyRatio is one latency over another, less what sleeping ranks make uncertain.
func (m *matrix) latencyRatio(a, b float64) float64 {
	if m.scan.Wait == results.WaitBlock {
		a, b = a+wakeMicroseconds, b+wakeMicroseconds
	}
	return a / b
}

func bandwidthHealth(m *matrix, r reading) (float64, bool) {
	expected := m.normalMbit
	if limit, thin := m.uplinks.limit(r.ends); thin {
		expected = min(expected, limit)
	}
	return r.mbit() / expected, r.mbit() > 0 && expected > 0
}

func minimumHealth(m *matrix, r reading) (float64, bool) {
	return r.mbit() / m.scan.MinBandwidthMbit, r.mbit() > 0 && m.scan.MinBandwidthMbit > 0
}

// healths returns the health of each reading that can tell.
func (s *symptom) healths(m *matrix, readings []reading) []float64 {
	var values []float64
	for _, r := range readings {
		if h, ok := s.health(m, r); ok {
			values = append(values, h)
		}
	}
	return values
}

// of returns a path's health.
func (s *symptom) of(m *matrix, p *path) (best float64, known bool) {
	if s.sudden {
		return s.health(m, p.last())
	}
	for _, r := range p.readings {
		if h, ok := s.health(m, r); ok {
			best, known = max(best, h), true
		}
	}
	return best, known
}
