package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/results"
)

func series(probe string, path results.Path) results.Series {
	s := results.Series{Probe: probe, Path: path, Ranks: 2, Hosts: 1, Unit: results.Microseconds, Statistic: results.StatisticMean, Memory: "host"}
	if probe == "bandwidth" {
		s.Unit = results.MBPerSecond
	}
	return s
}

// point has a launch for each value.
func point(s results.Series, size int, values ...float64) results.Point {
	p := results.Point{Series: s, Size: size, Status: results.StatusOK}
	for id, v := range values {
		p.Samples = append(p.Samples, results.Sample{Launch: id, Reported: v})
	}
	return p
}

// steady has five launches within 0.2% of a value.
func steady(s results.Series, size int, v float64) results.Point {
	return point(s, size, v*0.99801, v*0.99901, v, v*1.00101, v*1.00201)
}

func run(points ...results.Point) *results.Result {
	r := &results.Result{Kind: results.KindRun, Complete: true, Points: points}
	for id := range 5 {
		r.Launches = append(r.Launches, results.Launch{ID: id})
	}
	return r
}

func imported(points ...results.Point) *results.Result {
	return &results.Result{Kind: results.KindImport, Complete: true, Points: points}
}

func mustCompare(t *testing.T, before, after *results.Result) *Comparison {
	t.Helper()
	c, err := Results(before, after, DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

var (
	latency   = series("latency", results.PathTCP)
	bandwidth = series("bandwidth", results.PathTCP)
)

// The logarithms are 1, 2, 3 and 3, 4, 5: they differ by 2, and each side has a variance of 1.
func TestTheIntervalIsWelchs(t *testing.T) {
	e := math.E
	c := mustCompare(t, run(point(latency, 8, e, e*e, e*e*e)), run(point(latency, 8, math.Exp(3), math.Exp(4), math.Exp(5))))
	p := c.Curves[0].Points[0]
	const t975With4Freedoms = 2.776445
	if got, want := math.Log1p(*p.High/100), 2+t975With4Freedoms*math.Sqrt(2.0/3); math.Abs(got-want) > 1e-4 {
		t.Errorf("the interval ends at %.5f, want %.5f", got, want)
	}
}

func TestRangesFollowTheChange(t *testing.T) {
	before, after := run(), run()
	for size := 1024; size <= 4<<20; size *= 2 {
		factor := 1.0
		if size >= 64<<10 {
			factor = 0.82
		}
		before.Points, after.Points = append(before.Points, steady(bandwidth, size, 1000)), append(after.Points, steady(bandwidth, size, 1000*factor))
	}
	c := mustCompare(t, before, after)
	want := []string{"regression: TCP bandwidth, 64 KiB to 4 MiB: 18% lower (-18% to -18%)", "no-change: TCP bandwidth, 1 KiB to 32 KiB: 0.0% higher (-0.2% to +0.2%)"}
	if diff := cmp.Diff(want, c.Curves[0].lines()); diff != "" || c.Verdict != Regression || c.SlowdownRuledOut {
		t.Errorf("the verdict is %s; ranges (-want +got):\n%s", c.Verdict, diff)
	}
}

func TestVerdicts(t *testing.T) {
	rdma, mpi := series("latency", results.PathRDMA), series("latency", results.PathMPI)
	skipped := results.Point{Series: latency, Size: 64, Status: results.StatusSkipped, Reason: "no time"}
	stopped := run(steady(latency, 8, 10))
	stopped.Complete = false
	gpu := series("allreduce", "nccl")
	gpu.Memory = "gpu"
	for name, c := range map[string]struct {
		before, after *results.Result
		want          Verdict
		missing       int
	}{
		"one launch, within the tolerance": {imported(point(mpi, 8, 10)), imported(point(mpi, 8, 12.4)), NoChange, 0},
		"one launch, beyond it":            {imported(point(mpi, 8, 10)), imported(point(mpi, 8, 12.6)), Regression, 0},
		"one launch against five":          {imported(point(mpi, 8, 10)), run(steady(mpi, 8, 13)), Regression, 0},
		"one launch against scattered":     {imported(point(mpi, 8, 10)), run(point(mpi, 8, 10, 20, 30)), Inconclusive, 0},
		"the last printed digit":           {imported(point(mpi, 8, 0.09, 0.09, 0.09)), imported(point(mpi, 8, 0.1, 0.1, 0.1)), Inconclusive, 0},
		"an import's path is a label":      {imported(point(series("latency", "ib"), 8, 10)), imported(point(series("latency", "roce"), 8, 20)), Regression, 0},
		"a log against a run's mpi path":   {imported(point(mpi, 8, 10)), run(steady(latency, 8, 50), steady(mpi, 8, 10)), NoChange, 1},
		"a path vanished":                  {run(steady(latency, 8, 10), steady(rdma, 8, 1)), run(steady(latency, 8, 10)), Regression, 1},
		"a path appeared":                  {run(steady(latency, 8, 10)), run(steady(latency, 8, 10), steady(rdma, 8, 1)), NoChange, 1},
		"a path that no run has":           {imported(point(mpi, 8, 10), point(gpu, 8, 30)), run(steady(mpi, 8, 10)), NoChange, 1},
		"a size was not asked for":         {run(steady(latency, 8, 10), steady(latency, 64, 10)), run(steady(latency, 8, 10)), NoChange, 1},
		"a size was skipped":               {run(steady(latency, 8, 10), steady(latency, 64, 10)), run(steady(latency, 8, 10), skipped), Inconclusive, 1},
		"the run stopped":                  {run(steady(latency, 8, 10), steady(latency, 64, 10)), stopped, Inconclusive, 1},
		"one stall in ten":                 {run(steady(latency, 8, 10)), run(point(latency, 8, 10, 10.1, 10, 9.9, 10, 30, 10, 10.1, 9.9, 10)), NoChange, 0},
	} {
		if got := mustCompare(t, c.before, c.after); got.Verdict != c.want || len(got.Missing) != c.missing {
			t.Errorf("%s: got %s with %+v missing, want %s with %d", name, got.Verdict, got.Missing, c.want, c.missing)
		}
	}
}

func TestAnImprovementDoesNotHideAnOpenSlowdown(t *testing.T) {
	c := mustCompare(t, run(steady(bandwidth, 8, 100), point(latency, 8, 9, 10, 11)), run(steady(bandwidth, 8, 200), point(latency, 8, 9, 12, 15)))
	if c.Verdict != Improvement || c.SlowdownRuledOut || c.RepeatsNeeded <= 3 {
		t.Errorf("got %s, ruled out %v, repeats %d", c.Verdict, c.SlowdownRuledOut, c.RepeatsNeeded)
	}
}

func TestTheSettlingThresholdSettles(t *testing.T) {
	before, after := run(point(latency, 8, 9, 10, 11)), run(point(latency, 8, 9.5, 10, 11))
	limits := DefaultLimits()
	limits.Threshold = mustCompare(t, before, after).SettlingThreshold
	if c, err := Results(before, after, limits); err != nil || c.Verdict != NoChange {
		t.Errorf("at %g%% got %+v, %v", limits.Threshold, c, err)
	}
}

func TestASlowerTailAloneIsARegression(t *testing.T) {
	withTail := func(slow time.Duration) *results.Result {
		p := steady(latency, 8, 10)
		for i := range p.Samples {
			p.Samples[i].Tail = results.Histogram{{Time: 20 * time.Microsecond, Count: 980}, {Time: slow + time.Duration(i)*100, Count: 20}}
		}
		return run(p)
	}
	c := mustCompare(t, withTail(40*time.Microsecond), withTail(80*time.Microsecond))
	if mean, tail := c.Curves[0], c.Curves[1]; mean.Verdict != NoChange || tail.Verdict != Regression || tail.Name != "TCP latency p99" || tail.Points[0].New != 40.1 {
		t.Errorf("got %+v", c.Curves)
	}

	sparse := withTail(80 * time.Microsecond)
	for i := range 4 {
		sparse.Points[0].Samples[i].Tail = nil
	}
	if c := mustCompare(t, withTail(40*time.Microsecond), sparse); c.Verdict != NoChange {
		t.Errorf("the tail of one launch in five gave %s", c.Verdict)
	}
}

// An RDMA read is one message there and back, so its round trip is not halved.
func TestTheTailIsThatOfTheResult(t *testing.T) {
	p := steady(series("read-latency", results.PathRDMA), 8, 20)
	p.Messages = 1
	for i := range p.Samples {
		p.Samples[i].Tail = results.Histogram{{Time: 20 * time.Microsecond, Count: 980}, {Time: 40 * time.Microsecond, Count: 20}}
	}
	if got := mustCompare(t, run(p), run(p)).Curves[1].Points[0].New; got != 40 {
		t.Errorf("the p99 is %g us, want 40", got)
	}
}

func TestChangesUnderTheMPILibraryAreListed(t *testing.T) {
	with := func(dependencies map[string]string) *results.Result {
		r := run(steady(series("latency", results.PathMPI), 8, 1))
		r.Launches[0].MPI = &results.MPI{Dependencies: dependencies}
		return r
	}
	now := with(map[string]string{"UCX": "1.22.0"})
	for old, before := range map[string]map[string]string{"1.13.1": {"UCX": "1.13.1"}, "(none)": {}} {
		want := []Change{{What: "UCX version", Hosts: []string{}, Old: old, New: "1.22.0"}}
		if diff := cmp.Diff(want, mustCompare(t, with(before), now).Changes); diff != "" {
			t.Error(diff)
		}
	}
	if changes := mustCompare(t, with(nil), now).Changes; len(changes) > 0 {
		t.Errorf("a result that recorded no versions gave %v", changes)
	}
}

// On uneven links a run's rate is far below OSU's, although nothing differs but the definition.
func TestOSUsMessageRateIsComparedByItsOwnDefinition(t *testing.T) {
	rate := series("message-rate", results.PathMPI)
	rate.Ranks, rate.Unit = 4, results.MessagesPerSecond
	ours := results.Point{Series: rate, Size: 8, Messages: 1000}
	ours.Samples = []results.Sample{{Iterations: 1, Elapsed: time.Second, MeanElapsed: time.Second / 2}}
	rate.Statistic = results.StatisticMeanOverPairs
	osu := imported(point(rate, 8, 2000))

	if c := mustCompare(t, osu, run(ours)); c.Verdict != NoChange || c.Curves[0].Points[0].New != 2000 {
		t.Errorf("got %s, with %+v", c.Verdict, c.Curves)
	}
	if plan, err := PlanFor(osu, results.Plan{}); err != nil || plan.Ranks != 4 {
		t.Errorf("planned %+v, %v", plan, err)
	}
	ours.Samples[0].MeanElapsed = 0
	if _, err := Results(osu, run(ours), DefaultLimits()); err == nil || !strings.Contains(err.Error(), "another definition") {
		t.Errorf("a run that saved only its slowest sender gave %v", err)
	}
}

func TestUnlikeCPUsGiveNoVerdict(t *testing.T) {
	placed := func(us, nanoseconds float64) *results.Result {
		r := run(steady(latency, 8, us))
		r.Launches[0].CacheLineNanoseconds = nanoseconds
		return r
	}
	if c := mustCompare(t, placed(1, 60), placed(3, 210)); c.Verdict != Inconclusive || c.Warnings[0].Code != "unlike-placement" {
		t.Errorf("far against near: got %s, %+v", c.Verdict, c.Warnings)
	}
	if c := mustCompare(t, placed(1, 60), placed(3, 70)); c.Verdict != Regression {
		t.Errorf("near against near: got %s", c.Verdict)
	}
}

func TestRefusals(t *testing.T) {
	allreduce := func(change func(*results.Point)) *results.Result {
		p := steady(series("allreduce", results.PathTCP), 8, 10)
		p.Datatype = "float32"
		change(&p)
		return run(p)
	}
	plain := allreduce(func(*results.Point) {})
	for want, after := range map[string]*results.Result{
		"allreduce ran on 2 ranks in the one and on 8 ranks": allreduce(func(p *results.Point) { p.Ranks = 8 }),
		"host memory against gpu memory":                     allreduce(func(p *results.Point) { p.Memory = "gpu" }),
		`"mean" against "lowest"`:                            allreduce(func(p *results.Point) { p.Statistic = "lowest" }),
		"sums of float32 against sums of char":               allreduce(func(p *results.Point) { p.Datatype = "char" }),
		"1 stream against 4 streams":                         allreduce(func(p *results.Point) { p.Streams = 4 }),
		"has TCP allreduce at 16 B":                          allreduce(func(p *results.Point) { p.Size = 16 }),
		"has shm allreduce at 8 B":                           allreduce(func(p *results.Point) { p.Path = results.PathShm }),
		"has no figures":                                     {Kind: results.KindDoctor},
	} {
		if _, err := Results(plain, after, DefaultLimits()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatElseChanged(t *testing.T) {
	system := func(kernel, firmware, governor, mpi string, mtu, mbit, cpu int) *results.Result {
		r := run(steady(latency, 8, 10))
		for _, name := range []string{"n1", "n2"} {
			r.Hosts = append(r.Hosts, results.Host{
				Name: name, Kernel: kernel, Governor: governor,
				Interfaces: []results.Interface{{Name: "eth0", MTU: mtu, Driver: "mlx5", DriverVersion: kernel}},
				RDMAPorts:  []results.RDMAPort{{Device: "mlx5_0", Port: 1, Firmware: firmware, SpeedMbit: mbit}},
			})
		}
		r.Launches[0].MPI = &results.MPI{Library: "libmpi.so", Version: mpi}
		r.Launches[0].Ranks = []results.Placement{{Host: "n1", CPUs: []int{cpu}}, {Rank: 1, Host: "n2", CPUs: []int{cpu}}}
		return r
	}
	after := system("6.8", "22.39", "powersave", "5.0", 1500, 50000, 7)
	after.Hosts[0].Governor, after.Hosts[0].RDMAPorts[0].SpeedMbit = "", 100000
	before := system("6.1", "22.36", "performance", "4.1", 9000, 100000, 0)
	before.Hosts[0].TCPCongestionControl, after.Hosts[0].TCPCongestionControl = "cubic", "bbr"
	after.Hosts[1].TCPCongestionControl = "bbr"
	var got []string
	for _, c := range mustCompare(t, before, after).Changes {
		got = append(got, fmt.Sprintf("%s: %s to %s %v", c.What, c.Old, c.New, c.Hosts))
	}
	slices.Sort(got)
	want := []string{
		"CPU governor: performance to powersave [n2]", "CPUs of the ranks: 0 to 7 []", "MPI version: 4.1 to 5.0 []",
		"RDMA port mlx5_0:1 firmware: 22.36 to 22.39 [n1 n2]", "RDMA port mlx5_0:1 link rate: 100 Gbit/s to 50 Gbit/s [n2]",
		"TCP congestion control: cubic to bbr [n1]",
		"eth0 MTU: 9000 to 1500 [n1 n2]", "eth0 driver: mlx5 6.1 to mlx5 6.8 [n1 n2]", "kernel: 6.1 to 6.8 [n1 n2]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestScansShowWhichHostsChanged(t *testing.T) {
	scan := func(rate func(from int) float64) *results.Result {
		r := imported()
		r.Scan = &results.Scan{}
		for from := range 8 {
			r.Scan.Hosts = append(r.Scan.Hosts, fmt.Sprint("n", from))
			for to := range 8 {
				if from != to {
					r.Pairs = append(r.Pairs, results.Pair{From: fmt.Sprint("n", from), To: fmt.Sprint("n", to), Round: len(r.Pairs), LatencyMicroseconds: 1, BandwidthMBPerS: rate(from)})
				}
			}
		}
		return r
	}
	healthy := scan(func(int) float64 { return 1000 })
	faulty := scan(func(from int) float64 { return map[bool]float64{true: 300, false: 1000}[from == 5] })
	c := mustCompare(t, healthy, faulty)
	if c.Verdict != Regression || slices.ContainsFunc(c.Hosts, func(h HostChange) bool { return !slices.Equal(h.Hosts, []string{"n5"}) }) {
		t.Errorf("got %s for %+v, want a regression of n5 alone", c.Verdict, c.Hosts)
	}
	for want, sides := range map[Verdict][2]*results.Result{
		NoChange: {healthy, healthy}, Improvement: {faulty, healthy}, Regression: {healthy, scan(func(int) float64 { return 900 })},
	} {
		if got := mustCompare(t, sides[0], sides[1]); got.Verdict != want {
			t.Errorf("got %s for %+v, want %s", got.Verdict, got.Hosts, want)
		}
	}
}

func TestPlanForAnImport(t *testing.T) {
	ranked := func(probe string, ranks int) results.Series {
		s := series(probe, "efa")
		s.Ranks = ranks
		return s
	}
	plan, err := PlanFor(imported(
		point(ranked("allreduce", 8), 0, 1), point(ranked("allreduce", 8), 2, 1), point(ranked("allreduce", 8), 8, 1),
		point(ranked("alltoall", 64), 8, 1), point(ranked("Sendrecv", 8), 8, 1), point(ranked("latency", 2), 8, 1),
	), results.Plan{Repeats: 10})
	want := results.Plan{
		Paths: []results.Path{results.PathMPI}, Ranks: 8, Repeats: 10,
		Probes: []results.Sweep{{Probe: "latency", Sizes: []int{8}}, {Probe: "allreduce", Sizes: []int{8}}},
	}
	if diff := cmp.Diff(want, plan); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if _, err := PlanFor(imported(point(ranked("ib_send_bw", 2), 8, 1)), results.Plan{}); err == nil {
		t.Error("a plan was made for another tool's test")
	}
}
