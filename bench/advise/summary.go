package main

import (
	"fmt"
	"math"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/render/page"
)

// The targets for the median error, its 90th percentile, and the lean.
const maxMedian, maxHigh, maxLean = 0.08, 0.20, 0.04

// lean is the share by which a prediction overstates what the faster network gains.
func (p prediction) lean() float64 {
	if p.faster() {
		return p.truth/p.Seconds - 1
	}
	return p.Seconds/p.truth - 1
}

// summarise passes if the runs with a CPU for each rank meet the targets.
func summarise(all []prediction) (table page.Table, passed bool) {
	table.Caption = fmt.Sprintf("Each single prediction. The targets are a median error of %g%%, "+
		"a 90th percentile of %g%%, and a lean to the faster network within %g%% of zero",
		100*maxMedian, 100*maxHigh, 100*maxLean)
	table.Columns = []page.Column{{Heading: "Runs"}}
	headings := []string{"Predictions", "Median error", "90th percentile", "Worst", "Lean", "In range", "Targets"}
	for _, heading := range headings {
		table.Columns = append(table.Columns, page.Column{Heading: heading, Numeric: true})
	}
	row := func(name string, holds func(prediction) bool) (met bool) {
		var errs, leans []float64
		inRange := 0
		for _, p := range all {
			if !holds(p) {
				continue
			}
			errs, leans = append(errs, math.Abs(p.Seconds/p.truth-1)), append(leans, p.lean())
			if p.Low <= p.truth && p.truth <= p.High {
				inRange++
			}
		}
		if len(errs) == 0 {
			return false
		}
		median, high, lean := stats.Median(errs), stats.Quantile(errs, 0.9), stats.Median(leans)
		met = median <= maxMedian && high <= maxHigh && math.Abs(lean) <= maxLean
		table.Rows = append(table.Rows, []string{
			name, fmt.Sprint(len(errs)), fmt.Sprintf("%.1f%%", 100*median), fmt.Sprintf("%.0f%%", 100*high),
			fmt.Sprintf("%.0f%%", 100*stats.Quantile(errs, 1)), fmt.Sprintf("%+.1f%%", 100*lean), fmt.Sprint(inRange),
			map[bool]string{true: "met", false: "missed"}[met],
		})
		return met
	}
	passed = row("A CPU for each rank", func(p prediction) bool { return !p.crowded })
	row("Of those, slow to fast", func(p prediction) bool { return !p.crowded && p.faster() })
	row("Of those, fast to slow", func(p prediction) bool { return !p.crowded && !p.faster() })
	row("More ranks than CPUs", func(p prediction) bool { return p.crowded })
	row("All", func(prediction) bool { return true })
	return table, passed
}
