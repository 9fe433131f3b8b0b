package compare

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
)

// sliced gives each of a point's samples a typical iteration.
func sliced(p results.Point, ratio, preempted float64) results.Point {
	for i := range p.Samples {
		p.Samples[i].TypicalRatio, p.Samples[i].PreemptedShare = ratio*(1-float64(i)/1000), preempted
	}
	return p
}

func TestTheTypicalFigureHidesNoStalls(t *testing.T) {
	stalled := func(factor, preempted float64) *results.Result {
		return run(sliced(steady(latency, 8, 10*factor), 1/factor, preempted))
	}
	for name, c := range map[string]struct {
		after           *results.Result
		figures, stalls Verdict
	}{
		"the path's own stalls":   {stalled(1.12, 0), NoChange, Regression},
		"a little other work":     {stalled(1.12, 0.05), NoChange, NoChange},
		"a stray process":         {stalled(2, 0.1), NoChange, Regression},
		"every slice preempted":   {run(sliced(steady(latency, 8, 20), 1, 1)), Inconclusive, NoChange},
		"every iteration is slow": {run(sliced(steady(latency, 8, 12), 1, 0)), Regression, NoChange},
	} {
		got := mustCompare(t, stalled(1, 0), c.after)
		if got.Curves[0].Verdict != c.figures || got.Stalls[0].Verdict != c.stalls || got.Verdict != overall([]Verdict{c.figures, c.stalls}) {
			t.Errorf("%s: got %s, from %+v and %+v", name, got.Verdict, got.Curves, got.Stalls)
		}
	}
	if p := mustCompare(t, stalled(1, 0), stalled(2, 0.1)).Curves[0].Points[0]; p.New != 20 || math.Abs(p.NewTypical-10) > 0.1 {
		t.Errorf("got %+v, want the launch's own 20 us, and a typical 10", p)
	}
	// A result of the first release has only means, so stalls count in the figure itself.
	if c := mustCompare(t, run(steady(latency, 8, 10)), stalled(2, 0.1)); c.Curves[0].Verdict != Regression || c.Stalls != nil {
		t.Errorf("against means alone, got %+v", c)
	}
}

func TestAProtocolIsAConditionUnlessItHasGone(t *testing.T) {
	// Of 20 launches, so many picked the protocol that takes twice as long.
	picked := func(slow int) *results.Result {
		p := point(latency, 8)
		for id := range 20 {
			s := results.Sample{Launch: id, Reported: 10.001 + float64(id%3)/100, Protocol: "fast"}
			if id*7%20 < slow {
				s.Reported, s.Protocol = 2*s.Reported, "slow"
			}
			p.Samples = append(p.Samples, s)
		}
		return run(p)
	}
	for slow, want := range map[int]Verdict{0: NoChange, 9: NoChange, 20: Regression} {
		if got := mustCompare(t, picked(3), picked(slow)).Verdict; got != want {
			t.Errorf("with %d slow launches, got %s", slow, got)
		}
	}
}

func TestProtocolsStayApartWhereEachLevelHasItsOwn(t *testing.T) {
	// Far CPUs always copy directly. Close ones do so by mistake, in one launch of three.
	placed := func(far int) *results.Result {
		p := point(latency, 8)
		p.Hosts = 1
		for id := range 60 {
			s := results.Sample{Launch: id, Reported: 10.001 + float64(id%4)/100, Protocol: "ring", CacheLineNanoseconds: 50}
			if id < far || id%3 == 0 {
				s.Reported, s.Protocol = 1.5*s.Reported, "direct"
			}
			if id < far {
				s.CacheLineNanoseconds = 230
			}
			p.Samples = append(p.Samples, s)
		}
		return run(p)
	}
	if got := mustCompare(t, placed(0), placed(45)); got.Verdict != NoChange {
		t.Errorf("got %s: %+v", got.Verdict, got.Curves)
	}
}

func TestATailFromFewRoundTripsCanShowAChangeButNotVeto(t *testing.T) {
	timed := func(trips int64, microseconds ...time.Duration) *results.Result {
		p := steady(latency, 8, 10)
		for i, us := range microseconds {
			p.Samples[i].Tail = results.Histogram{{Time: us * time.Microsecond, Count: trips}}
		}
		return run(p)
	}
	for _, c := range []struct {
		before, after *results.Result
		want          Verdict
	}{
		{timed(150, 30, 90, 40, 200, 35), timed(150, 45, 30, 300, 32, 60), NoChange},
		{timed(5000, 30, 90, 40, 200, 35), timed(5000, 45, 30, 300, 32, 60), Inconclusive},
		{timed(150, 30, 31, 32, 30, 31), timed(150, 90, 91, 95, 92, 90), Regression},
	} {
		if got := mustCompare(t, c.before, c.after); got.Verdict != c.want {
			t.Errorf("got %s, want %s: %+v", got.Verdict, c.want, got.Curves)
		}
	}
}

func TestOneOddLaunchHidesNoSlowHost(t *testing.T) {
	w := machine{launches: 32, curves: 1, sizes: 1, hosts: 8, launch: 0.002}.start(rand.New(rand.NewPCG(1, 1)))
	before := w.measure(unchanged)
	before.Points[0].Samples[2].Elapsed *= 2
	c := mustCompare(t, before, w.measure(func(_, _ int, on hostPair) float64 {
		return map[bool]float64{true: 1.075, false: 1}[on.from == "n1"]
	}))
	if c.Verdict != Regression || !strings.HasPrefix(c.Hosts[0].Message, "n1, sending to n[2,8]") {
		t.Errorf("got %s, with %+v", c.Verdict, c.Hosts)
	}
}

func TestWhatFails(t *testing.T) {
	before := run(steady(latency, 8, 10))
	for name, c := range map[string]struct {
		after *results.Result
		// fails is for each FailOn, from the mildest.
		fails [3]bool
	}{
		"unchanged":          {before, [3]bool{}},
		"perhaps faster":     {run(point(latency, 8, 9, 9.5, 10, 9.2, 9.7)), [3]bool{false, false, true}},
		"perhaps slower":     {run(point(latency, 8, 10, 10.5, 11, 10.2, 10.7)), [3]bool{false, true, true}},
		"slower for certain": {run(steady(latency, 8, 11)), [3]bool{true, true, true}},
	} {
		got := mustCompare(t, before, c.after)
		for i, on := range []FailOn{OnRegression, OnPossibleSlowdown, OnInconclusive} {
			var report strings.Builder
			err := got.WriteJUnit(&report, on)
			if got.Fails(on) != c.fails[i] || err != nil || strings.Contains(report.String(), "<failure") != c.fails[i] {
				t.Errorf("%s, on %s: %s fails: %v; %v\n%s", name, on, got.Verdict, got.Fails(on), err, &report)
			}
		}
	}
}

func TestAPointThatNobodyCaresAboutCannotVeto(t *testing.T) {
	before := run(steady(latency, 8, 10), steady(latency, 64, 10), steady(bandwidth, 8, 10))
	after := run(steady(latency, 8, 11), steady(latency, 64, 10), steady(bandwidth, 8, 10))
	for want, set := range map[string]func(*Limits){
		"regression 3":               func(l *Limits) { l.ProbeThresholds = map[string]float64{"bandwidth": 15} },
		"no-change 3":                func(l *Limits) { l.ProbeThresholds = map[string]float64{" Latency": 15, "barrier": 1} },
		"no-change 1":                func(l *Limits) { l.Sizes = []int{64} },
		"regression 2":               func(l *Limits) { l.Probes = []string{"latency"} },
		"mean latency?":              func(l *Limits) { l.ProbeThresholds = map[string]float64{"latnecy": 15} },
		"--probe":                    func(l *Limits) { l.Probes = []string{"latency", "barrier"} },
		"--sizes: no measured point": func(l *Limits) { l.Sizes = []int{7} },
	} {
		limits := DefaultLimits()
		set(&limits)
		c, err := Results(before, after, limits)
		if err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
			continue
		}
		points := 0
		for _, curve := range c.Curves {
			points += len(curve.Points)
		}
		if got := string(c.Verdict) + " " + string(rune('0'+points)); got != want || len(c.Missing) > 0 {
			t.Errorf("got %q with %+v missing, want %q", got, c.Missing, want)
		}
	}
}

func TestAHistoryLeavesOutOtherHostsAndPlans(t *testing.T) {
	night := func(host string, points ...results.Point) *results.Result {
		r := run(points...)
		r.Hosts = []results.Host{{Name: host}}
		return r
	}
	both := func(host string, us float64) *results.Result {
		return night(host, steady(latency, 8, us), steady(latency, 64, us))
	}
	c, err := History([]*results.Result{
		night("n1", steady(latency, 8, 10)), both("n1", 10), both("n1", 10.01), both("n9", 30), both("n1", 9.99),
		night("n1", steady(bandwidth, 8, 10)),
	}, both("n1", 12), DefaultLimits())
	if err != nil || c.Verdict != Regression || c.Old.Results != 4 || len(c.Curves[0].Points) != 2 ||
		!strings.Contains(c.Warnings[0].Message, "leaves out 2 results") {
		t.Errorf("got %+v, %v", c, err)
	}
}

// scanned is a matrix of 8 hosts with 1% of noise, whose rates are divided and whose times are multiplied by a factor.
func scanned(random *rand.Rand, rates, times func(from, to int) float64) *results.Result {
	r := imported()
	r.Scan = &results.Scan{}
	name := func(i int) string { return "n" + string(rune('0'+i)) }
	for from := range 8 {
		r.Scan.Hosts = append(r.Scan.Hosts, name(from))
		for to := range 8 {
			if from != to {
				r.Pairs = append(r.Pairs, results.Pair{
					From: name(from), To: name(to), Round: len(r.Pairs),
					BandwidthMBPerS:     1000 / rates(from, to) * (1 + 0.01*random.NormFloat64()),
					LatencyMicroseconds: 2 * times(from, to) * (1 + 0.01*random.NormFloat64()),
				})
			}
		}
	}
	return r
}

func TestMatricesComparePathByPath(t *testing.T) {
	all := func(factor float64) func(int, int) float64 { return func(int, int) float64 { return factor } }
	one := func(factor float64) func(int, int) float64 {
		return func(from, to int) float64 { return map[bool]float64{true: factor, false: 1}[from == 2 && to == 6] }
	}
	for _, c := range []struct {
		rates, times func(int, int) float64
		want         Verdict
		text         string
	}{
		{all(1), all(1), NoChange, ""},
		{all(1.25), all(1), Regression, "On 8 hosts, sending changed by -20%"},
		{all(1), all(1.2), Regression, "On 8 hosts, latency changed by +"},
		{all(0.8), all(1), Improvement, "On 8 hosts, receiving changed by +2"},
		{one(1 / 0.3), all(1), Regression, "From n2 to n6, bandwidth went from"},
		{all(1), one(1.7), Regression, "From n2 to n6, latency went from"},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		for range 10 {
			got := mustCompare(t, scanned(random, all(1), all(1)), scanned(random, c.rates, c.times))
			var text string
			for _, h := range got.Hosts {
				text += h.Message + "\n"
			}
			if got.Verdict != c.want || !strings.Contains(text, c.text) {
				t.Fatalf("got %s, want %s and %q\n%s", got.Verdict, c.want, c.text, text)
			}
		}
	}
}

func TestChecksOnOtherNetworks(t *testing.T) {
	on := func(devices ...string) *results.Result {
		r := &results.Result{Kind: results.KindCheck, Complete: true, Scan: &results.Scan{Hosts: []string{"n1", "n2"}}}
		for _, device := range devices {
			for i, host := range r.Scan.Hosts {
				r.Scan.Ports = append(r.Scan.Ports, results.Port{Host: host, Device: device, Network: device})
				r.Pairs = append(r.Pairs, results.Pair{
					From: host, To: r.Scan.Hosts[1-i], FromPort: device, ToPort: device, Round: len(r.Pairs), BandwidthMBPerS: 100,
				})
			}
		}
		return r
	}
	c := mustCompare(t, on("eth0"), on("ib0"))
	if len(c.Changes) == 0 || c.Changes[0].What != "ports tested" || c.Changes[0].New != "ib0" || len(c.Changes[0].Hosts) != 2 {
		t.Errorf("the changes are %+v", c.Changes)
	}
	if c := mustCompare(t, on("eth0", "eth1"), on("ib0", "ib1")); c.Verdict != Inconclusive || c.SlowdownRuledOut {
		t.Errorf("with no port in common, got %s and %+v", c.Verdict, c.Hosts)
	}
}
