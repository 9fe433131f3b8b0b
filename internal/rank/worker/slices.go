package worker

import (
	"math"
	"time"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/results"
)

// mostSlices bounds what a rank reports of a point. Only a share of many seconds has more.
const mostSlices = 256

// runSlices runs a timed batch, and clocks each of its slices. Ranks do not wait for each other between slices.
// The first counts from a reading before the barrier, since a rank that is preempted on its way out holds up the rest.
func (p *prepared) runSlices(o order, last usage) (total time.Duration, err error) {
	// A slice would drain transfers that are meant to overlap, and would wake each further stream.
	if p.probe.OneSided && p.probe.Window > 0 || len(p.timed) > 1 {
		o.slices = 1
	}
	for i := range o.slices {
		part := order{phase: timed, iterations: (o.iterations + i) / o.slices}
		elapsed, err := p.iterate(part)
		if err != nil {
			return 0, err
		}
		total += elapsed
		now := readUsage()
		if t := &p.timing; len(t.Slices) < mostSlices {
			if p.wasPreempted(last, now) {
				t.Preempted = append(t.Preempted, len(t.Slices))
			}
			t.Slices = append(t.Slices, float32(elapsed)/float32(part.iterations))
		}
		last = now
	}
	return total, nil
}

// usage is a reading of the clock, and of what this rank has had of its CPU.
type usage struct {
	wall, cpu   time.Duration
	preemptions int
}

func readUsage() usage { return usage{sys.Now(), sys.CPUTime(), sys.Preemptions()} }

// wasPreempted reports whether other work had the rank's CPU between two readings. That can be told only of
// a rank that never gives it up, as a pinned MPI rank seldom does.
func (p *prepared) wasPreempted(from, to usage) bool {
	// A hypervisor takes a CPU with no context switch. So do interrupts, which some kernels leave out of CPU time,
	// and which may be a good part of a rank's own work.
	const lostToProcess, lostToHypervisor = 0.03, 0.6
	spins := p.Wait == results.WaitSpin
	if len(p.timed) > 1 || !spins && (p.Wait != "" || len(p.CPUs) == 0) {
		return false
	}
	wall := to.wall - from.wall
	lost := 1 - float64(to.cpu-from.cpu)/float64(wall)
	return lost > lostToProcess && to.preemptions > from.preemptions ||
		lost > lostToHypervisor && spins && wall > shortestSlice
}

// summarizeSlices returns a sample's TypicalRatio, by the clocks of the ranks that give its figure, and its
// PreemptedShare. If every slice was preempted, the typical one is taken from them all.
func summarizeSlices(clocks, all []*Timing) (typicalRatio, preemptedShare float64) {
	preempted := map[int]bool{}
	for _, t := range all {
		for _, i := range t.Preempted {
			preempted[i] = true
		}
	}
	count := len(clocks[0].Slices)
	var times []float64
	for i := range count {
		var sum float64
		for _, t := range clocks {
			sum += float64(t.Slices[i])
		}
		if !preempted[i] || len(preempted) == count {
			times = append(times, sum/float64(len(clocks)))
		}
	}
	elapsed := meanElapsed(clocks)
	if count == 0 || elapsed == 0 {
		return 0, 0
	}
	ratio := stats.InterquartileMean(times) * float64(clocks[0].Iterations) / float64(elapsed)
	return math.Round(ratio*1e6) / 1e6, math.Ceil(float64(100*len(preempted))/float64(count)) / 100
}
