package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
)

// Percent writes a change with its sign: "-18%", "+0.4%".
func Percent(change float64) string {
	switch size := math.Abs(change); {
	case size < 0.05:
		return "0.0%"
	case size < 9.95:
		return fmt.Sprintf("%+.1f%%", change)
	case change < -99:
		return fmt.Sprintf("%+.1f%%", max(change, -99.9))
	case change > 9999:
		return "over +9,999%"
	}
	return fmt.Sprintf("%+.0f%%", change)
}

// Interval writes the 95% interval, or nothing where there is none.
func (e Estimate) Interval() string {
	if e.Low == nil || e.High == nil {
		return ""
	}
	return Percent(*e.Low) + " to " + Percent(*e.High)
}

// Title is the curve's name, marked where the figures are from emulated RDMA.
func (c Curve) Title() string {
	if c.SoftwareRDMA {
		return c.Name + ", software RDMA"
	}
	return c.Name
}

// Sentence writes a range as in "TCP bandwidth, 64 KiB to 4 MiB: 18% lower".
func (c Curve) Sentence(r Range) string {
	where, direction := c.Title(), "higher"
	if r.To > 0 || len(c.Points) > 1 {
		where += ", " + Sizes(r.From, r.To)
	}
	if r.Change < 0 {
		direction = "lower"
	}
	text := fmt.Sprintf("%s: %s %s", where, strings.TrimLeft(Percent(r.Change), "+-"), direction)
	if ratio := 1 + r.Change/100; ratio <= 0.5 || ratio >= 2 {
		text += ", or " + units.Digits(ratio, 2) + " times the old"
	}
	if interval := r.Interval(); interval != "" {
		return text + " (" + interval + ")"
	}
	if !r.SingleLaunch {
		return text + " (too few like samples)"
	}
	return text + " (one launch)"
}

// Sentence writes what is missing, from which side, and why.
func (m Missing) Sentence() string {
	const few = 4
	sizes := fmt.Sprintf(", %s from %s", units.Count(len(m.Sizes), "size"), Sizes(m.Sizes[0], m.Sizes[len(m.Sizes)-1]))
	if len(m.Sizes) <= few {
		sizes = ""
		for _, size := range m.Sizes {
			if len(m.Sizes) > 1 || curves.HasSize(m.Probe, size) {
				sizes += ", " + units.Bytes(size)
			}
		}
	}
	return fmt.Sprintf("%s%s: not in the %s result (%s)", m.Name, sizes, m.From, m.Reason)
}

// Repeats writes how many launches a side would settle an inconclusive range.
func (r Range) Repeats() string {
	if r.RepeatsNeeded >= mostRepeats {
		return fmt.Sprintf("%d+", mostRepeats)
	}
	return strconv.Itoa(r.RepeatsNeeded)
}

// RepeatsAdvice says what would settle the inconclusive ranges, or nothing where there are none.
func (c *Comparison) RepeatsAdvice() string {
	switch {
	case c.RepeatsNeeded == 0:
		return ""
	case c.explained:
		return "That may be more than noise; see the warning below."
	case c.RepeatsNeeded < mostRepeats:
		return fmt.Sprintf("About %d repeats a side would settle it; "+
			"run --until-settled adds them only where they are needed.",
			c.RepeatsNeeded)
	case c.Interleaved:
		return "More launches are unlikely to settle it; " +
			"raise the threshold of the probes that are open, or leave them out."
	}
	return "More launches are unlikely to settle it. Let the two sides take turns with run --versus, " +
		"or raise the threshold of the probes that are open."
}

// Reasons lists what led to the verdict: hosts, and then the most important change of each curve.
func (c *Comparison) Reasons() []string {
	var reasons []string
	for _, host := range c.Hosts {
		if host.Verdict == c.Verdict && host.Code != everyHost {
			first, _, _ := strings.Cut(host.Message, "\n")
			reasons = append(reasons, first)
		}
	}
	var heaviest []reason
	for _, curve := range c.AllCurves() {
		if best := curve.weightiest(c.Verdict); best.sentence != "" {
			heaviest = append(heaviest, best)
		}
	}
	slices.SortStableFunc(heaviest, func(a, b reason) int { return cmp.Compare(b.weight, a.weight) })
	for _, r := range heaviest {
		reasons = append(reasons, r.sentence)
	}
	return reasons
}

type reason struct {
	weight   float64
	sentence string
}

// weightiest words the curve's most important range with a verdict, if it has any.
func (c Curve) weightiest(verdict Verdict) (best reason) {
	for _, r := range c.Ranges {
		// A change counts for more where it is larger, and where it spans more sizes.
		weight := math.Abs(math.Log1p(r.Change/100)) * math.Sqrt(1+math.Log2(float64(r.To+1)/float64(r.From+1)))
		if r.Verdict == verdict && weight >= best.weight {
			best = reason{weight, c.Sentence(r)}
		}
	}
	return best
}
