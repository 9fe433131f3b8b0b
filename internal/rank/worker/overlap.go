package worker

import (
	"time"

	"github.com/mpibench/mpibench/results"
)

// runComputing measures a non-blocking probe's overlap. This rank computes for as long as the probe took it alone.
func (p *prepared) runComputing(iterations int) (overall time.Duration, err error) {
	alone := max(p.timing.Elapsed/time.Duration(p.timing.Iterations), 1)
	batches, each := 1, iterations
	if p.point.Buffers == results.BuffersRewritten {
		batches, each = iterations, 1
	}
	var computed time.Duration
	for range batches {
		if p.point.Buffers == results.BuffersRewritten {
			if err := p.rewrite(); err != nil {
				return 0, err
			}
		}
		total, part, err := p.streams[0].engine.RunComputing(p.timed[0], p.barrier, each, alone)
		if err != nil {
			return 0, err
		}
		overall, computed = overall+total, computed+part
	}
	microseconds := func(d time.Duration, over int64) float64 { return d.Seconds() * 1e6 / float64(over) }
	p.timing.Overlap = &results.Overlap{
		AloneMicroseconds:   microseconds(p.timing.Elapsed, p.timing.Iterations),
		OverallMicroseconds: microseconds(overall, int64(iterations)),
		ComputeMicroseconds: microseconds(computed, int64(iterations)),
	}
	return overall, nil
}

// meanOverlap returns nil for a probe that has none.
func meanOverlap(timings []*Timing) *results.Overlap {
	var mean results.Overlap
	ranks := float64(len(timings))
	for _, t := range timings {
		if t.Overlap == nil {
			return nil
		}
		mean.AloneMicroseconds += t.Overlap.AloneMicroseconds / ranks
		mean.OverallMicroseconds += t.Overlap.OverallMicroseconds / ranks
		mean.ComputeMicroseconds += t.Overlap.ComputeMicroseconds / ranks
	}
	return &mean
}
