package health

import (
	"math"
	"slices"

	"github.com/mpibench/mpibench/results"
)

// A thin uplink slows only the flows that cross it, and caps their sum. This file looks for the
// two sides that best explain the slow flows in that way.

// exhaustiveHosts is the most hosts for which every cut is tried.
const exhaustiveHosts = 12

// flow is one stream, with its rate as a share of what its hosts can do, and that as a share of normal.
type flow struct {
	ends
	share, want float64
}

// ceilings returns the share of normal that each host can send, and receive. A slow host still loads an uplink.
func (m *matrix) ceilings() [2][]float64 {
	full := []float64{1}
	ceilings := [2][]float64{slices.Repeat(full, len(m.hosts)), slices.Repeat(full, len(m.hosts))}
	for _, s := range m.suspects {
		if s.symptom == &slow && s.isHost() {
			ceilings[s.role][s.host] = s.health
		}
	}
	return ceilings
}

// crowds returns the streams between given hosts, by the rounds in which they ran together.
func (m *matrix) crowds(hosts []int) [][]flow {
	in := make([]bool, len(m.hosts))
	for _, h := range hosts {
		in[h] = true
	}
	var crowds [][]flow
	round, ceilings := 0, m.ceilings()
	for _, r := range m.readings {
		if r.mbit() == 0 || !in[r.from] || !in[r.to] || r.Purpose == results.PurposeLoaded {
			continue
		}
		if len(crowds) == 0 || r.Round != round || r.AtOnce <= 1 {
			crowds, round = append(crowds, nil), r.Round
		}
		last := &crowds[len(crowds)-1]
		want := min(ceilings[sender][r.from], ceilings[receiver][r.to])
		*last = append(*last, flow{r.ends, min(r.mbit()/m.normalMbit/want, 1), want})
	}
	return crowds
}

// misfit is how many flows' worth of bandwidth two sides leave unexplained, given the capacity
// between them that fits best. With no sides it is all that is missing.
func misfit(crowds [][]flow, sides partition) float64 {
	type crossing struct{ flows, sum float64 }
	var crossings []crossing
	var full []float64
	total := 0.0
	for _, crowd := range crowds {
		var ways [2]crossing
		for _, f := range crowd {
			if sides.across(f.ends) {
				way := &ways[min(sides[f.from], 1)]
				way.flows, way.sum = way.flows+f.want, way.sum+f.want*f.share
			} else if f.share < slow.hostLimit {
				total += f.want * (1 - f.share)
			}
		}
		for _, way := range ways {
			if way.flows > 0 {
				crossings = append(crossings, way)
			}
			if way.sum < slow.hostLimit*way.flows {
				full = append(full, way.sum)
			}
		}
	}
	capacity := math.Inf(1)
	if len(full) > 0 {
		capacity = quantile(full, 0.5)
	}
	for _, c := range crossings {
		if expected := min(c.flows, capacity); math.Abs(c.sum-expected) > (1-slow.hostLimit)*expected {
			total += math.Abs(c.sum - expected)
		}
	}
	return total
}

// fitCut returns the two sides that explain most of what the hosts' flows lack, or nil.
func (m *matrix) fitCut(hosts []int) partition {
	const leastMissing, mustExplain = 0.5, 0.5
	crowds := m.crowds(hosts)
	streamed := make([]bool, len(m.hosts))
	for _, crowd := range crowds {
		for _, f := range crowd {
			streamed[f.from], streamed[f.to] = true, true
		}
	}
	hosts = m.where(func(h int) bool { return streamed[h] })
	missing := misfit(crowds, nil)
	if len(hosts) < 4 || missing < leastMissing {
		return nil
	}
	var best partition
	least := missing * (1 - mustExplain)
	consider := func(sides partition) {
		if sides = sides.renumbered(); slices.Max(sides) == 1 {
			if left := misfit(crowds, sides); left < least {
				best, least = sides, left
			}
		}
	}
	sides := slices.Repeat(partition{noGroup}, len(m.hosts))
	if len(hosts) > exhaustiveHosts {
		consider(colour(crowds, hosts, sides))
		return best
	}
	for mask := range 1 << (len(hosts) - 1) {
		for i, h := range hosts {
			sides[h] = mask >> i & 1
		}
		consider(sides)
	}
	return best
}

// colour puts the ends of slow flows on opposite sides, as far as it can.
func colour(crowds [][]flow, hosts []int, sides partition) partition {
	const sweeps = 8
	rivals := make([][]int, len(sides))
	for _, crowd := range crowds {
		for _, f := range crowd {
			if f.share < thinShare {
				rivals[f.from], rivals[f.to] = append(rivals[f.from], f.to), append(rivals[f.to], f.from)
			}
		}
	}
	oppose := func(h int) {
		var votes [2]int
		for _, rival := range rivals[h] {
			if sides[rival] != noGroup {
				votes[sides[rival]]++
			}
		}
		sides[h] = int(passes(votes[0] > votes[1]))
	}
	queued := make([]bool, len(sides))
	for _, first := range hosts {
		if queued[first] {
			continue
		}
		queued[first] = true
		for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
			oppose(queue[0])
			for _, rival := range rivals[queue[0]] {
				if !queued[rival] {
					queued[rival], queue = true, append(queue, rival)
				}
			}
		}
	}
	for range sweeps {
		for _, h := range hosts {
			oppose(h)
		}
	}
	return sides
}
