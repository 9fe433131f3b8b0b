package topology

import (
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// A thin uplink slows only the flows that cross it, and caps their sum. This file looks for the
// two sides that best explain the slow flows in that way.

const (
	// exhaustivePorts is the most ports for which every cut is tried.
	exhaustivePorts = 12
	// fullShare is the share of normal from which a flow lacks nothing.
	fullShare = 0.9
)

// flow is one stream, with its rate as a share of what its ports can do, and that as a share of normal.
type flow struct {
	matrix.Ends
	share, want float64
}

// crowd is the flows that ran together.
type crowd []flow

// Ceiling returns the share of normal that a pair's own ports allow it. A slow port still loads an uplink.
// At zero the pair is left out.
type Ceiling func(matrix.Ends) float64

func crowdsOf(m *matrix.Matrix, ceiling Ceiling) []crowd {
	var crowds []crowd
	round := 0
	for _, r := range m.Readings {
		want, normal, purpose := ceiling(r.Ends), m.NormalMbit(r.Ends), r.Pair.Purpose
		if r.Mbit == 0 || want == 0 || normal == 0 || purpose == results.PurposeLoaded ||
			purpose == results.PurposeTogether {
			continue
		}
		f := flow{r.Ends, min(r.Mbit/normal/want, 1), want}
		switch {
		case r.Pair.AtOnce <= 1 && f.share >= fullShare && m.Imported:
			// Of a million imported flows, only the slow ones are worth their memory.
		case r.Pair.AtOnce <= 1 || r.Pair.Round != round || len(crowds) == 0:
			crowds, round = append(crowds, crowd{f}), r.Pair.Round
		default:
			crowds[len(crowds)-1] = append(crowds[len(crowds)-1], f)
		}
	}
	return crowds
}

// misfit is how many flows' worth of bandwidth two sides leave unexplained, given the capacity
// between them that fits best. With no sides it is all that is missing.
func misfit(crowds []crowd, sides partition) float64 {
	type crossing struct{ flows, sum float64 }
	var crossings []crossing
	var saturated []float64
	total := 0.0
	for _, flows := range crowds {
		var ways [2]crossing
		for _, f := range flows {
			if sides.across(f.Ends) {
				way := &ways[min(sides[f.From], 1)]
				way.flows += f.want
				way.sum += f.want * f.share
			} else if f.share < fullShare {
				total += f.want * (1 - f.share)
			}
		}
		for _, way := range ways {
			if way.flows > 0 {
				crossings = append(crossings, way)
			}
			if way.sum < fullShare*way.flows {
				saturated = append(saturated, way.sum)
			}
		}
	}
	capacity := math.Inf(1)
	if len(saturated) > 0 {
		capacity = stats.Quantile(saturated, 0.5)
	}
	for _, c := range crossings {
		if expected := min(c.flows, capacity); math.Abs(c.sum-expected) > (1-fullShare)*expected {
			total += math.Abs(c.sum - expected)
		}
	}
	return total
}

// fitCut returns the two sides that explain most of what the flows lack, or nil.
func fitCut(m *matrix.Matrix, ceiling Ceiling) partition {
	const leastMissing, mustExplain = 0.5, 0.5
	crowds := crowdsOf(m, ceiling)
	streamed := make([]bool, len(m.Ports))
	for _, flows := range crowds {
		for _, f := range flows {
			streamed[f.From], streamed[f.To] = true, true
		}
	}
	ports := m.Where(func(port matrix.ID) bool { return streamed[port] })
	missing := misfit(crowds, nil)
	if len(ports) < 4 || missing < leastMissing {
		return nil
	}
	var best partition
	least := missing * (1 - mustExplain)
	consider := func(sides partition) {
		sides = sides.renumbered()
		if slices.Max(sides) != 1 {
			return
		}
		if left := misfit(crowds, sides); left < least {
			best, least = sides, left
		}
	}
	sides := ungrouped(m)
	if len(ports) > exhaustivePorts {
		consider(colour(crowds, ports, sides))
		return best
	}
	for mask := range 1 << (len(ports) - 1) {
		for i, port := range ports {
			sides[port] = mask >> i & 1
		}
		consider(sides)
	}
	return best
}

// colour puts the ends of slow flows on opposite sides, as far as it can.
func colour(crowds []crowd, ports []matrix.ID, sides partition) partition {
	const sweeps = 8
	rivals := make([][]matrix.ID, len(sides))
	for _, flows := range crowds {
		for _, f := range flows {
			if f.share < thinShare {
				rivals[f.From] = append(rivals[f.From], f.To)
				rivals[f.To] = append(rivals[f.To], f.From)
			}
		}
	}
	oppose := func(port matrix.ID) {
		var votes [2]int
		for _, rival := range rivals[port] {
			if sides[rival] != noGroup {
				votes[sides[rival]]++
			}
		}
		sides[port] = 0
		if votes[0] > votes[1] {
			sides[port] = 1
		}
	}
	queued := make([]bool, len(sides))
	for _, first := range ports {
		if queued[first] {
			continue
		}
		queued[first] = true
		for queue := []matrix.ID{first}; len(queue) > 0; queue = queue[1:] {
			oppose(queue[0])
			for _, rival := range rivals[queue[0]] {
				if !queued[rival] {
					queued[rival] = true
					queue = append(queue, rival)
				}
			}
		}
	}
	for range sweeps {
		for _, port := range ports {
			oppose(port)
		}
	}
	return sides
}
