package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

const usualTrials = 100

// noisyVM has every kind of noise that one run can show.
var noisyVM = machine{
	launches: 60, curves: 3, sizes: 6, launch: 0.03, point: 0.03, wander: 0.015, memory: 30,
	heavy: 0.04, switches: 0.05, preempted: 0.08,
}

func TestFalseAlarms(t *testing.T) {
	for name, c := range map[string]struct {
		machine
		design
	}{
		"noise at each point":  {machine{launches: 10, curves: 4, sizes: 9, point: 0.3}, oneAfterAnother},
		"noise in each launch": {machine{launches: 10, curves: 4, sizes: 9, launch: 0.3, point: 0.02}, oneAfterAnother},
		"three launches":       {machine{launches: 3, curves: 4, sizes: 9, launch: 0.3, point: 0.1}, oneAfterAnother},
		"two launches":         {machine{launches: 2, curves: 4, sizes: 9, launch: 0.3, point: 0.1}, oneAfterAnother},
		"heavy tails":          {machine{launches: 20, curves: 2, sizes: 6, point: 0.02, heavy: 0.3}, oneAfterAnother},
		"two levels, lasting":  {machine{launches: 20, curves: 3, sizes: 6, launch: 0.05, switches: 0.003}, oneAfterAnother},
		"two levels, first release": {
			machine{launches: 10, curves: 3, sizes: 6, launch: 0.05, switches: 0.05, firstRelease: true}, oneAfterAnother},
		"two levels, not recorded": {
			machine{launches: 5, curves: 4, sizes: 9, launch: 0.02, switches: 0.3, hidden: true}, oneAfterAnother},
		"a level that wanders": {
			machine{launches: 60, curves: 2, sizes: 4, point: 0.03, wander: 0.1, memory: 15}, oneAfterAnother},
		"a level that wanders slowly": {
			machine{launches: 60, curves: 2, sizes: 4, point: 0.03, wander: 0.1, memory: 300}, oneAfterAnother},
		"each point wanders": {
			machine{launches: 60, curves: 2, sizes: 4, point: 0.03, ownWander: 0.1, memory: 15}, oneAfterAnother},
		"each point is a little off for a whole run": {
			machine{launches: 60, curves: 3, sizes: 9, point: 0.05, pointInRun: 0.02}, oneAfterAnother},
		"a noisy virtual machine": {noisyVM, oneAfterAnother},
		"eight noisy hosts":       {machine{launches: 32, curves: 1, sizes: 4, hosts: 8, launch: 0.1, heavy: 0.03}, oneAfterAnother},
		"drift between nights":    {machine{launches: 10, curves: 2, sizes: 3, run: 0.15, launch: 0.02}, afterNights(8)},
		"drift between logs":      {machine{launches: 1, curves: 2, sizes: 3, run: 0.2, point: 0.05}, afterNights(5)},
		"drift, interleaved":      {machine{launches: 30, curves: 2, sizes: 4, launch: 0.05, wander: 0.3, memory: 40}, interleaved},
		"looked at repeatedly":    {machine{launches: 60, curves: 1, sizes: 3, launch: 0.2, point: 0.1}, untilSettled},
	} {
		t.Run(name, func(t *testing.T) {
			if shares := c.trials(t, usualTrials, c.design, unchanged, 5); shares[Regression] > 0.051 {
				t.Error("too many false alarms")
			}
		})
	}
}

func TestPower(t *testing.T) {
	atSizes := func(from, to int, factor float64) change {
		return func(curve, size int, _ hostPair) float64 {
			if curve == 0 && size >= from && size <= to {
				return factor
			}
			return 1
		}
	}
	steady := machine{launches: 10, curves: 2, sizes: 9, launch: 0.007, point: 0.007}
	drifting := machine{launches: 60, curves: 2, sizes: 4, launch: 0.02, point: 0.02, wander: 0.2, memory: 200}
	nightly := machine{launches: 10, curves: 2, sizes: 3, run: 0.03, launch: 0.02}
	for name, c := range map[string]struct {
		machine
		design
		change
		threshold float64
		want      Verdict
	}{
		"steady, unchanged":           {steady, oneAfterAnother, unchanged, 5, NoChange},
		"steady, 1% slower":           {steady, oneAfterAnother, everywhere(1.01), 5, NoChange},
		"steady, 10% faster":          {steady, oneAfterAnother, everywhere(0.9), 5, Improvement},
		"steady, one size 10% slower": {steady, oneAfterAnother, atSizes(4, 4, 1.1), 5, Regression},
		"three launches, 15% slower": {
			machine{launches: 3, curves: 4, sizes: 9, launch: 0.01, point: 0.02}, oneAfterAnother, everywhere(1.15), 5, Regression},
		"three noisy launches": {
			machine{launches: 3, curves: 4, sizes: 9, launch: 0.2, point: 0.05}, oneAfterAnother, unchanged, 5, Inconclusive},
		"noisy, four sizes 40% slower": {
			machine{launches: 10, curves: 4, sizes: 9, launch: 0.02, point: 0.1}, oneAfterAnother, atSizes(4, 7, 1.4), 5, Regression},
		"very noisy launches, but many": {
			machine{launches: 400, curves: 1, sizes: 2, launch: 0.3}, oneAfterAnother, everywhere(1.5), 5, Regression},
		"a noisy virtual machine, unchanged":  {noisyVM, oneAfterAnother, unchanged, 15, NoChange},
		"a noisy virtual machine, 15% slower": {noisyVM, oneAfterAnother, everywhere(1.15), 5, Regression},
		"interleaved, unchanged":              {drifting, interleaved, unchanged, 5, NoChange},
		"interleaved, 9% slower":              {drifting, interleaved, everywhere(1.09), 5, Regression},
		"ten nights, unchanged":               {nightly, afterNights(10), unchanged, 20, NoChange},
		"ten nights, 30% slower":              {nightly, afterNights(10), everywhere(1.3), 5, Regression},
		"until settled": {
			machine{launches: 200, curves: 1, sizes: 3, launch: 0.02, point: 0.02}, untilSettled, unchanged, 5, NoChange},
	} {
		t.Run(name, func(t *testing.T) {
			if c.trials(t, usualTrials/2, c.design, c.change, c.threshold)[c.want] < 0.89 {
				t.Errorf("too seldom %s", c.want)
			}
		})
	}
}

func TestAChangeAtTheThresholdIsSeldomRuledOutOrProven(t *testing.T) {
	m := machine{launches: 40, curves: 1, sizes: 1, launch: 0.02}
	for _, d := range []design{oneAfterAnother, interleaved, untilSettled} {
		if shares := m.trials(t, 10*usualTrials, d, everywhere(1.05), 5); max(shares[NoChange], shares[Regression]) > 0.04 {
			t.Error("a verdict is claimed too often")
		}
	}
}

// A busy run has more stalls, which may be reported. Its typical figures must not move.
func TestPreemptedSamplesAreLeftOut(t *testing.T) {
	random, m := rand.New(rand.NewPCG(7, 8)), machine{launches: 40, curves: 2, sizes: 4, point: 0.01, preempted: 0.7}
	for range 20 {
		c, _ := oneAfterAnother(m.start(random), unchanged, DefaultLimits())
		if c.Verdict != NoChange || !slices.ContainsFunc(c.Warnings, func(w results.Finding) bool { return w.Code == "preempted" }) {
			t.Fatalf("got %s, with %+v", c.Verdict, c.Warnings)
		}
	}
}

func TestTheSlowHostIsNamed(t *testing.T) {
	m := machine{launches: 64, curves: 1, sizes: 3, hosts: 8, launch: 0.004, point: 0.004}
	slowIf := func(factor float64, slow func(hostPair) bool) change {
		return func(_, _ int, on hostPair) float64 { return map[bool]float64{true: factor, false: 1}[slow(on)] }
	}
	for want, by := range map[string]change{
		"":                                   unchanged,
		"sending n5":                         slowIf(1.075, func(on hostPair) bool { return on.from == "n5" }),
		"receiving n3":                       slowIf(3, func(on hostPair) bool { return on.to == "n3" }),
		"sending n4; sending n6":             slowIf(1.2, func(on hostPair) bool { return on.from == "n4" || on.from == "n6" }),
		"pair n2 n3":                         slowIf(1.2, func(on hostPair) bool { return on == hostPair{"n2", "n3"} }),
		"every-host n1 n2 n3 n4 n5 n6 n7 n8": everywhere(1.2),
	} {
		random := rand.New(rand.NewPCG(9, 10))
		for range 10 {
			c, _ := oneAfterAnother(m.start(random), by, DefaultLimits())
			var got []string
			for _, h := range c.Hosts {
				got = append(got, h.Code+" "+strings.Join(h.Hosts, " "))
			}
			if strings.Join(got, "; ") != want || (c.Verdict == Regression) == (want == "") {
				t.Fatalf("got %s for %+v, want %q", c.Verdict, c.Hosts, want)
			}
		}
	}
}

func TestHostsThatASideLacksAreListed(t *testing.T) {
	w := machine{launches: 16, curves: 1, sizes: 1, hosts: 4, launch: 0.001}.start(rand.New(rand.NewPCG(1, 1)))
	ring, firstPair := w.measure(unchanged), w.measure(unchanged)
	firstPair.Points[0].Samples = slices.DeleteFunc(firstPair.Points[0].Samples, func(s results.Sample) bool { return s.Launch%8 > 0 })
	if c := mustCompare(t, firstPair, ring); c.Verdict != NoChange || !strings.Contains(c.Warnings[0].Message, "not compared on n[3-4]") {
		t.Errorf("against a baseline of one pair: got %s, %+v", c.Verdict, c.Warnings)
	}
	if c := mustCompare(t, ring, firstPair); c.Verdict != Inconclusive || c.SlowdownRuledOut || c.Hosts[0].Code != "not-covered" {
		t.Errorf("with hosts lost: got %s, %+v", c.Verdict, c.Hosts)
	}
}

func TestTheAdvisedRepeatsSettleIt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	open, settled := 0, 0
	for open < 50 {
		m := machine{launches: 5, curves: 2, sizes: 4, launch: 0.04, point: 0.03}
		c, _ := oneAfterAnother(m.start(random), unchanged, DefaultLimits())
		if c.Verdict != Inconclusive {
			continue
		}
		open++
		m.launches = c.RepeatsNeeded
		if c, _ := oneAfterAnother(m.start(random), unchanged, DefaultLimits()); c.Verdict == NoChange {
			settled++
		}
	}
	if t.Logf("%d of %d", settled, open); settled < 40 {
		t.Error("the advice settles too few")
	}
}

func TestSwappingTheSidesSwapsTheSign(t *testing.T) {
	w := noisyVM.start(rand.New(rand.NewPCG(5, 6)))
	a, b := w.measure(unchanged), w.measure(everywhere(1.04))
	forth, back := mustCompare(t, a, b), mustCompare(t, b, a)
	for i, p := range forth.Curves[0].Points {
		q := back.Curves[0].Points[i]
		if product := (1 + *p.Low/100) * (1 + *q.High/100); math.Abs(product-1) > 1e-4 {
			t.Errorf("%s one way, and %s the other", p.Interval(), q.Interval())
		}
	}
}
