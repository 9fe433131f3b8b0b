package compare

import (
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestASlowdownIsNotRuledOutWhereTheNewSideHasNoFigure(t *testing.T) {
	small, large, other := steady(latency, 8, 10), steady(latency, 64, 10), steady(bandwidth, 8, 10)
	planned := func(sizes ...int) *results.Result {
		r := run(small)
		r.Plan = &results.Plan{Probes: []results.Sweep{{Probe: "latency", Sizes: sizes}}}
		return r
	}
	for name, c := range map[string]struct {
		before, after *results.Result
		probes        []string
		sizes         []int
		lacking       int
	}{
		"a log was cut":          {before: imported(small, large), after: imported(small), lacking: 1},
		"a test died":            {before: imported(small, large, other), after: imported(other), lacking: 2},
		"a run lacks its point":  {before: run(small, large, other), after: planned(8, 64), lacking: 1},
		"the plan left them out": {before: run(small, large, other), after: planned(8)},
		"--sizes left it out":    {before: imported(small, large), after: imported(small), sizes: []int{8}},
		"--probe left it out":    {before: imported(small, other), after: imported(small), probes: []string{"latency"}},
		"only the old lacks it":  {before: imported(small), after: imported(small, large)},
	} {
		limits := DefaultLimits()
		limits.Probes, limits.Sizes = c.probes, c.sizes
		got, err := Results(c.before, c.after, limits)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		open := c.lacking > 0
		if got.Lacking() != c.lacking || got.SlowdownRuledOut == open || got.Fails(OnPossibleSlowdown) != open {
			t.Errorf("%s: %d lacking, ruled out %v", name, got.Lacking(), got.SlowdownRuledOut)
		}
		if got.Fails(OnRegression) || got.Fails(OnInconclusive) {
			t.Errorf("%s: another gate fails on %s", name, got.Verdict)
		}
		var xml strings.Builder
		if err := got.WriteJUnit(&xml, OnPossibleSlowdown); err != nil || strings.Contains(xml.String(), "<failure") != open {
			t.Errorf("%s: %v\n%s", name, err, xml.String())
		}
	}
}

func TestAPointIsStillMissedOnTheSecondNight(t *testing.T) {
	small, large := steady(latency, 8, 10), steady(latency, 64, 10)
	nights := []*results.Result{imported(small), imported(small, large), imported(small, large)}
	got, err := History(nights, imported(small), DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	if got.Lacking() != 1 || !got.Fails(OnPossibleSlowdown) {
		t.Errorf("%d points are lacking, and a slowdown is ruled out: %v", got.Lacking(), got.SlowdownRuledOut)
	}
}

func TestAProbeThatLeftThePlanIsStillListedOnTheSecondNight(t *testing.T) {
	shortened := run(steady(latency, 8, 10))
	shortened.Plan = &results.Plan{Probes: []results.Sweep{{Probe: "latency", Sizes: []int{8}}}}
	whole := run(steady(latency, 8, 10), steady(bandwidth, 8, 10))
	got, err := History([]*results.Result{shortened, whole, whole}, shortened, DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	if len(got.Missing) != 1 || got.Missing[0].Probe != "bandwidth" || !got.SlowdownRuledOut {
		t.Errorf("missing: %+v; a slowdown is ruled out: %v", got.Missing, got.SlowdownRuledOut)
	}
}

func codes(findings []results.Finding) (all []string) {
	for _, f := range findings {
		all = append(all, f.Code)
	}
	return all
}

func TestSizesMustChooseAPoint(t *testing.T) {
	r := run(steady(latency, 65536, 10), steady(series("barrier", results.PathTCP), 0, 10))
	limits := DefaultLimits()
	limits.Sizes = []int{64000}
	if _, err := Results(r, r, limits); err == nil || !strings.Contains(err.Error(), "use some of 64 KiB") {
		t.Errorf("got %v", err)
	}
}

func TestAThresholdThatTheToleranceOverridesIsMentioned(t *testing.T) {
	once, often := imported(point(latency, 8, 10)), imported(steady(latency, 8, 10))
	for i, c := range []struct {
		r      *results.Result
		limits Limits
		want   bool
	}{
		{once, Limits{Threshold: 5, Tolerance: 25}, false},
		{once, Limits{Threshold: 5, ThresholdGiven: true, Tolerance: 25}, true},
		{once, Limits{Threshold: 5, ProbeThresholds: map[string]float64{"latency": 5}, Tolerance: 25}, true},
		{once, Limits{Threshold: 5, ThresholdGiven: true, Tolerance: 5}, false},
		{often, Limits{Threshold: 5, ThresholdGiven: true, Tolerance: 25}, false},
	} {
		got, err := Results(c.r, c.r, c.limits)
		if err != nil || slices.Contains(codes(got.Warnings), "threshold-unused") != c.want {
			t.Errorf("case %d: %v, %+v", i, err, got)
		}
	}
}

func TestWhatABaselineDoesNotSayIsToldBeforehand(t *testing.T) {
	unplaced := steady(series("alltoall", results.PathMPI), 8, 10)
	placed := unplaced
	unplaced.Ranks, unplaced.Hosts = 0, 0
	want := []string{"ranks-unknown", "hosts-unknown"}
	if got := codes(BaselineWarnings(imported(unplaced))); !slices.Equal(got, want) {
		t.Errorf("before the run: got %q", got)
	}
	if got := codes(mustCompare(t, imported(unplaced), run(placed)).Warnings); !slices.Equal(got, want) {
		t.Errorf("with the verdict: got %q", got)
	}

	with := func(name, value string) results.Point {
		p := steady(bandwidth, 8, 10)
		p.Variant, p.Conditions = name+" "+value, map[string]string{name: value}
		return p
	}
	two := imported(with("UCX_TLS", "rc"), with("UCX_TLS", "tcp"))
	_, errPlan := PlanFor(two, results.Plan{})
	_, errCompare := Results(two, run(steady(bandwidth, 8, 10)), DefaultLimits())
	for _, err := range []error{errPlan, errCompare} {
		if err == nil || !strings.Contains(err.Error(), keepOneVariant) {
			t.Errorf("two variants gave %v", err)
		}
	}
	two.Points = append(two.Points, placed)
	if _, err := PlanFor(two, results.Plan{}); err != nil || !slices.Equal(codes(BaselineWarnings(two)), []string{"variants-unclear"}) {
		t.Errorf("beside another test: %v, %+v", err, BaselineWarnings(two))
	}
	if got := BaselineWarnings(imported(with("device", "mlx5_0"), with("device", "mlx5_1"))); got != nil {
		t.Errorf("a run records its device, but got %+v", got)
	}
}

func TestEqualCacheLineTimesAreNotGivenAsADifference(t *testing.T) {
	if got := (&conditions{cacheLines: [2][]float64{{742}, {742}}}).distances(); strings.Contains(got, "742") {
		t.Error(got)
	}
}
