package health

import (
	"cmp"
	"time"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/results"
)

const (
	// Where the best ports are ahead of most by more than this ratio, most are slow, and the best set the bar.
	bestTierRatio = 0.8
	// A port with hardware of its own must reach this share of what others of its line rate carry.
	loneShare = 0.5
)

// hardware is what ports must have in common to be held to one bar.
type hardware struct {
	model    string
	lineMbit int
	software bool
	// cpu is set where the kernel's own work bounds a stream.
	cpu string
	// network is set for ports that say nothing of their hardware. Only those of one network are then known to
	// be alike.
	network string
}

func hardwareOf(q *inquiry, n *network, port results.Port) hardware {
	host := q.inventory[port.Host]
	facts, _ := setup.FindPort(host, port.Device)
	h := hardware{model: facts.Model, lineMbit: port.LineRateMbit, software: port.Software}
	overInterface := port.Device == port.Interface
	if overInterface {
		h.cpu = host.CPUModel
	}
	if overInterface && lineRate(port) == 0 && !n.isCable() {
		h.network = n.Network
	}
	return h
}

// lineRate returns the rate of a port's wire in Mbit/s, or zero if it has none that is known.
func lineRate(port results.Port) int {
	if port.Software {
		return 0
	}
	return port.LineRateMbit
}

// setNormals gives every port its class of hardware, and the bandwidth of a sound port of that class.
func setNormals(q *inquiry) {
	var classes []hardware
	var sizes []int
	numbers := map[hardware]int{}
	for _, n := range q.rails {
		for i, port := range n.Ports {
			h := hardwareOf(q, n, port.Port)
			if _, known := numbers[h]; !known {
				numbers[h] = len(classes)
				classes, sizes = append(classes, h), append(sizes, 0)
			}
			n.Ports[i].Class = numbers[h]
			sizes[numbers[h]]++
		}
	}
	shown := shownByClass(q.Matrices)
	normals := make([]float64, len(classes))
	for class, h := range classes {
		normals[class] = shown[class]
		if h.lineMbit > 0 && !h.software { // a shaper's burst, or a peer on the same machine, can read higher
			normals[class] = min(normals[class], float64(h.lineMbit))
		}
		for other := range classes {
			if sizes[class] == 1 && sizes[other] > 1 {
				normals[class] = max(normals[class], h.borrows(classes[other])*shown[other])
			}
		}
	}
	for _, n := range q.rails {
		for i, port := range n.Ports {
			n.Ports[i].NormalMbit = normals[port.Class]
		}
	}
}

// borrows returns the share of other hardware's bandwidth to expect of a port that has no fellow.
func (h hardware) borrows(other hardware) float64 {
	switch {
	case h.network != other.network:
		return 0
	case h.model == other.model && h.cpu == other.cpu:
		return 1 // its link has trained to another rate
	case h.lineMbit == other.lineMbit:
		return loneShare
	}
	return 0
}

// showing is what the ports of one class did in the survey. Retests are left out, since they could raise
// the bar that they are held to.
type showing struct {
	// senders holds what each port sent to its better peers, and trusted the readings between known-good hosts.
	senders, trusted []float64
	// best is the most that any one port reached twice.
	best float64
}

// normal returns what a sound pair carries. It holds while most ports are slow, and does not follow a lucky reading.
func (s showing) normal() float64 {
	if len(s.trusted) > 0 {
		return stats.Quantile(s.trusted, 0.75)
	}
	if usual := stats.Quantile(s.senders, 0.75); usual >= bestTierRatio*s.best {
		return usual
	}
	return s.best
}

// shownByClass returns the normal bandwidth of each class of port, over all the matrices.
func shownByClass(matrices []*matrix.Matrix) map[int]float64 {
	showings := map[int]showing{}
	for _, m := range matrices {
		sent, toTrusted := make([][]float64, len(m.Ports)), make([][]float64, len(m.Ports))
		topTwo := make([][2]float64, len(m.Ports))
		for _, r := range m.Readings {
			if r.Mbit <= 0 || !r.IsSurvey() {
				continue
			}
			sent[r.From] = append(sent[r.From], r.Mbit)
			if from, to := m.Ports[r.From], m.Ports[r.To]; from.Trusted && to.Trusted && from.Class == to.Class {
				toTrusted[r.From] = append(toTrusted[r.From], r.Mbit)
			}
			for _, port := range [2]matrix.ID{r.From, r.To} {
				top := topTwo[port]
				topTwo[port] = [2]float64{max(top[0], r.Mbit), max(top[1], min(top[0], r.Mbit))}
			}
		}
		for i, port := range m.Ports {
			s := showings[port.Class]
			if len(sent[i]) > 0 {
				s.senders = append(s.senders, stats.Quantile(sent[i], 0.9))
			}
			s.trusted, s.best = append(s.trusted, toTrusted[i]...), max(s.best, topTwo[i][1])
			showings[port.Class] = s
		}
	}
	normals := map[int]float64{}
	for class, s := range showings {
		normals[class] = s.normal()
	}
	return normals
}

// limits is what one port is held to.
type limits struct {
	// barMbit is the bandwidth to which readings are compared. A port may fall a little under it.
	barMbit float64
	// floorMbit and ceilingMicroseconds are limits that the user set, or zero.
	floorMbit, ceilingMicroseconds float64
	floorSource                    Source
}

func limitsOf(q *inquiry, n *network) []limits {
	all := make([]limits, len(n.Ports))
	for i, port := range n.Ports {
		l := limits{barMbit: port.NormalMbit, floorMbit: q.Scan.MinBandwidthMbit, floorSource: FromMinBandwidth}
		want, _ := q.spec.Expect(q.host(port.Host), port.Device)
		if least := want.LeastBandwidthMbit(); least > 0 {
			l.barMbit = min(l.barMbit, least) // a port that meets the specification need not keep up with the best
			if least > l.floorMbit {
				l.floorMbit, l.floorSource = least, FromSpecification
			}
		}
		l.ceilingMicroseconds = float64(want.MostLatency()) / float64(time.Microsecond)
		all[i] = l
	}
	return all
}

// expectation returns a port's limits as the verdict states them.
func (n *network) expectation(port matrix.ID) Expectation {
	l := n.limits[port]
	e := Expectation{LeastMbit: l.floorMbit, MostMicroseconds: l.ceilingMicroseconds, Source: l.floorSource}
	if relative := n.portLimit(&slow) * l.barMbit; relative > l.floorMbit {
		e.LeastMbit, e.Source = relative, FromBestPorts
		if len(n.Scan.Against) > 1 {
			e.Source = FromKnownGood
		}
	}
	if e.LeastMbit == 0 {
		e.Source = ""
	}
	return e
}

// floorOr returns the least bandwidth that passes at a port, for a network on which the user set one for any.
func (l limits) floorOr(share float64) float64 { return cmp.Or(l.floorMbit, share*l.barMbit) }
