package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/results"
)

const (
	// Time services keep well within warningOffset. MUNGE's credentials last 5 minutes by default.
	warningOffset = 100 * time.Millisecond
	fatalOffset   = 5 * time.Minute
)

// checkClocks compares each clock with the median host's, since the coordinator's may be the wrong one.
func checkClocks(e *exam) string {
	var clocks []results.Clock
	for _, h := range e.hosts {
		if h.Setup.Clock != nil {
			clocks = append(clocks, *h.Setup.Clock)
		}
	}
	if len(clocks) < 2 {
		return ""
	}
	slices.SortFunc(clocks, func(a, b results.Clock) int { return cmp.Compare(a.Offset, b.Offset) })
	middle, other := clocks[len(clocks)/2], clocks[(len(clocks)-1)/2]
	if other.Offset.Abs() < middle.Offset.Abs() { // of two middle ones, the coordinator's clock decides
		middle = other
	}
	var widest time.Duration
	for _, h := range e.hosts {
		if h.Setup.Clock == nil {
			continue
		}
		offset, uncertainty := h.Setup.Clock.Offset-middle.Offset, h.Setup.Clock.Uncertainty+middle.Uncertainty
		widest = max(widest, offset.Abs()+uncertainty)
		if offset.Abs()-uncertainty < warningOffset {
			continue
		}
		severity, direction := warn, "ahead of"
		if offset.Abs()-uncertainty >= fatalOffset {
			severity = fail
		}
		if offset < 0 {
			direction = "behind"
		}
		e.add(severity, "clock-offset", []string{h.Name},
			fmt.Sprintf("%s's clock is %v %s the other hosts', give or take %v.",
				h.Name, offset.Abs().Round(time.Millisecond), direction, roundUp(uncertainty)),
			"Start chrony or another time service there. Traces and file times disagree, "+
				"and from 5 minutes Slurm and Kerberos refuse the host.")
	}
	return fmt.Sprintf("within %v of the median host", roundUp(widest))
}

// roundUp writes an error bound, rounded up so that it still holds.
func roundUp(d time.Duration) string {
	const step = 100 * time.Microsecond
	return strings.Replace((d + step - 1).Truncate(step).String(), "µ", "u", 1)
}
