package compare

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func messageOf(c *Comparison, code string) string {
	if i := slices.Index(codes(c.Warnings), code); i >= 0 {
		return c.Warnings[i].Message
	}
	return ""
}

func TestAStepWithinTheHistoryIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		// nights are oldest first, and the last is the new one.
		nights []float64
		want   string
	}{
		"slow for two nights": {
			[]float64{10, 10, 10, 10, 20, 20, 20},
			"TCP latency, 8 B: 0.0% against n6 and 1 older result, but +100% against n4 and 3 older results.",
		},
		"one night on each level": {[]float64{10, 12, 12}, "0.0% against n2, but +20% against n1."},
		"one bad night":           {[]float64{10, 20, 10, 10}, "-50% against n2, but 0.0% against n3 and 1 older result."},
		"scatter":                 {[]float64{10, 12, 9, 11, 13, 11}, ""},
	} {
		var nights []*results.Result
		for i, us := range slices.Backward(c.nights) {
			night := run(steady(latency, 8, us))
			night.Name = fmt.Sprint("n", i+1)
			nights = append(nights, night)
		}
		got, err := History(nights[1:], nights[0], DefaultLimits())
		if err != nil {
			t.Fatal(err)
		}
		message := messageOf(got, "history-split")
		if got.Verdict != Inconclusive || !strings.HasSuffix(message, c.want) || (message == "") != (c.want == "") {
			t.Errorf("%s: got %s, and %q", name, got.Verdict, message)
		}
		if advice := got.RepeatsAdvice(); strings.Contains(advice, "raise the threshold") != (c.want == "") {
			t.Errorf("%s: the advice is %q", name, advice)
		}
	}
}

func TestSlowLaunchesAreNamed(t *testing.T) {
	// The last launches are the slow ones, as in a spell.
	spell := func(s results.Series, slow int, factor float64) *results.Result {
		values := make([]float64, 60)
		for i := range values {
			values[i] = 10.001 + float64(i%3)/100
			if i >= len(values)-slow {
				values[i] *= factor
			}
		}
		return run(point(s, 8, values...))
	}
	const want = "20 of 60 new launches took about 2 times as long as usual, where 1 of 60 old ones were slow."
	for name, c := range map[string]struct {
		before, after *results.Result
		named         bool
	}{
		"latency":          {spell(latency, 1, 2), spell(latency, 20, 2), true},
		"bandwidth":        {spell(bandwidth, 1, 0.5), spell(bandwidth, 20, 0.5), true},
		"as often as ever": {spell(latency, 15, 2), spell(latency, 20, 2), false},
		"fast launches":    {spell(latency, 0, 1), spell(latency, 20, 0.5), false},
	} {
		got := mustCompare(t, c.before, c.after)
		message := messageOf(got, "slow-launches")
		if got.Verdict != Inconclusive || (message != "") != c.named || c.named && !strings.HasSuffix(message, want) {
			t.Errorf("%s: got %s, and %q", name, got.Verdict, message)
		}
	}
}

func TestPlainNoiseSeldomGetsACause(t *testing.T) {
	random, explained := rand.New(rand.NewPCG(1, 2)), 0
	noisy := machine{launches: 20, curves: 1, sizes: 3, launch: 0.2, point: 0.1, heavy: 0.04}
	for range usualTrials {
		c, err := afterNights(6)(noisy.start(random), unchanged, DefaultLimits())
		if err != nil {
			t.Fatal(err)
		}
		if c.explained {
			explained++
		}
	}
	if explained > usualTrials/20 {
		t.Errorf("%d of %d comparisons named a cause", explained, usualTrials)
	}
}
