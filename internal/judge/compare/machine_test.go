package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
)

// machine makes results with the kinds of noise that real ones have. Spreads are standard deviations of logarithms.
// None of its processes is one that the method assumes: it knows nothing of stretches, trimming or the gap of levels.
type machine struct {
	launches, curves, sizes int
	// hosts, if it is set, makes the launches go round so many hosts, which differ in speed.
	hosts int
	// run is shared by all launches of a run, launch by all points of a launch, and point by nothing.
	run, launch, point float64
	// pointInRun is shared by one point's samples in a run, as where a hypervisor leaves the CPUs on the same cores.
	pointInRun float64
	// wander is a level that moves all the time, and forgets its past over about memory launches.
	// ownWander is one more for each point.
	wander, ownWander, memory float64
	// heavy is the chance that a sample is slower by a factor with a Pareto tail.
	heavy float64
	// switches is the chance that the CPUs move closer or apart in a sample, which changes each curve by its own factor.
	// The cache-line times show it unless hidden is set.
	switches float64
	hidden   bool
	// preempted is the most that a run's share of preempted samples can be. Each run draws its own.
	preempted float64
	// firstRelease leaves out what that did not record.
	firstRelease bool
}

// change gives the factor by which a sample's time is changed.
type change func(curve, size int, on hostPair) float64

func unchanged(int, int, hostPair) float64 { return 1 }

func everywhere(factor float64) change { return func(int, int, hostPair) float64 { return factor } }

// world is a machine as time passes.
type world struct {
	machine
	*rand.Rand
	far bool
	// wanders has the common level, and then each point's.
	wanders []float64
}

func (m machine) start(random *rand.Rand) *world {
	w := &world{machine: m, Rand: random, far: m.switches > 0 && random.IntN(2) == 0}
	for range 1 + m.curves*m.sizes {
		w.wanders = append(w.wanders, random.NormFloat64())
	}
	return w
}

// running is a run in progress.
type running struct {
	*results.Result
	change      change
	level, busy float64
	// offsets holds each point's pointInRun.
	offsets []float64
}

func (w *world) begin(by change) running {
	r := &results.Result{Kind: results.KindRun, Complete: true, Plan: &results.Plan{EveryHost: w.hosts > 0}}
	for host := range w.hosts {
		r.Hosts = append(r.Hosts, results.Host{Name: fmt.Sprint("n", host+1)})
	}
	for i := range w.curves * w.sizes {
		s := series(string(rune('a'+i/w.sizes)), results.PathTCP)
		s.Hosts = min(max(w.hosts, 1), 2)
		r.Points = append(r.Points, results.Point{Series: s, Size: 8 << (i % w.sizes), Messages: 1})
	}
	offsets := make([]float64, len(r.Points))
	for i := 0; w.pointInRun > 0 && i < len(offsets); i++ {
		offsets[i] = w.pointInRun * w.NormFloat64()
	}
	return running{r, by, w.run * w.NormFloat64(), w.preempted * w.Float64(), offsets}
}

// launchOnce adds a launch, which measures the points that are wanted, or all for nil.
func (w *world) launchOnce(r running, wanted func(results.Point) bool) {
	keep := math.Exp(-1 / max(w.memory, 1))
	for i := range w.wanders {
		w.wanders[i] = keep*w.wanders[i] + math.Sqrt(1-keep*keep)*w.NormFloat64()
	}
	launch, on := results.Launch{ID: len(r.Launches)}, hostPair{}
	level := r.level + w.launch*w.NormFloat64() + w.wander*w.wanders[0]
	if w.hosts > 0 {
		from, step := launch.ID%w.hosts, []int{1, w.hosts - 1}[launch.ID/w.hosts%2]
		on, level = hostPair{r.Hosts[from].Name, r.Hosts[(from+step)%w.hosts].Name}, level+0.1*float64(from%3)
		launch.Ranks = []results.Placement{{Host: on.from}, {Rank: 1, Host: on.to}}
	}
	r.Launches = append(r.Launches, launch)
	for i := range r.Points {
		if p := &r.Points[i]; wanted == nil || wanted(*p) {
			own := w.point*w.NormFloat64() + w.ownWander*w.wanders[1+i] + r.offsets[i]
			typical := math.Exp(level+own) * r.change(i/w.sizes, i%w.sizes, on)
			p.Samples = append(p.Samples, w.sample(launch.ID, typical, 1.3+0.7*float64(i/w.sizes), r.busy))
		}
	}
}

func (w *world) sample(launch int, typical, farFactor, busy float64) results.Sample {
	s := results.Sample{Launch: launch, Iterations: 1000}
	farShare := map[bool]float64{true: 1}[w.far]
	if w.Float64() < w.switches {
		w.far, farShare, s.CPUsMoved = !w.far, w.Float64(), true
	}
	if typical *= 1 + farShare*(farFactor-1); w.switches > 0 && !w.hidden {
		s.CacheLineNanoseconds = (55 + 180*farShare) * math.Exp(0.08*w.NormFloat64())
	}
	if w.Float64() < w.heavy {
		typical /= math.Sqrt(1 - w.Float64())
	}
	if w.Float64() < busy {
		typical, s.PreemptedShare = typical*(1.5+4*w.Float64()), 1
	}
	s.TypicalRatio = 1 / (1 + 0.02*w.ExpFloat64())
	s.Elapsed = time.Duration(typical * 1e7 / s.TypicalRatio)
	if w.firstRelease || w.hidden {
		s.TypicalRatio, s.PreemptedShare, s.CPUsMoved = 0, 0, false
	}
	return s
}

func (w *world) measure(by change) *results.Result {
	r := w.begin(by)
	for range w.launches {
		w.launchOnce(r, nil)
	}
	return r.Result
}

// A design measures an unchanged side and a changed one, and compares them.
type design func(w *world, by change, limits Limits) (*Comparison, error)

func oneAfterAnother(w *world, by change, limits Limits) (*Comparison, error) {
	return Results(w.measure(unchanged), w.measure(by), limits)
}

func interleaved(w *world, by change, limits Limits) (*Comparison, error) {
	a, b := w.begin(unchanged), w.begin(by)
	a.Interleaving, b.Interleaving, b.level = "x", "x", a.level
	for turn := range w.launches {
		order := []running{a, b}
		w.launchOnce(order[turn%2], nil)
		w.launchOnce(order[1-turn%2], nil)
	}
	return Results(a.Result, b.Result, limits)
}

func afterNights(nights int) design {
	return func(w *world, by change, limits Limits) (*Comparison, error) {
		var olds []*results.Result
		for range nights {
			olds = append(olds, w.measure(unchanged))
		}
		return History(olds, w.measure(by), limits)
	}
}

// untilSettled looks at the new side again and again, and stops measuring each point once it has a verdict.
func untilSettled(w *world, by change, limits Limits) (c *Comparison, err error) {
	old, now := w.measure(unchanged), w.begin(by)
	now.Looks = 7
	var wanted func(results.Point) bool
	for look := range now.Looks {
		for len(now.Launches) < 4<<look {
			w.launchOnce(now, wanted)
		}
		if c, err = Results(old, now.Result, limits); err != nil || len(c.open) == 0 {
			break
		}
		wanted = c.IsOpen
	}
	return c, err
}

// trials returns how often each verdict is given, from a fixed seed. It checks every comparison's intervals too.
func (m machine) trials(t *testing.T, n int, d design, by change, threshold float64) map[Verdict]float64 {
	t.Helper()
	random, shares, limits := rand.New(rand.NewPCG(1, 2)), map[Verdict]float64{}, DefaultLimits()
	limits.Threshold = threshold
	for range n {
		c, err := d(m.start(random), by, limits)
		if err != nil {
			t.Fatal(err)
		}
		checkIntervalsDecide(t, c)
		shares[c.Verdict] += 1 / float64(n)
	}
	t.Logf("regression %.2f, improvement %.2f, no-change %.2f", shares[Regression], shares[Improvement], shares[NoChange])
	return shares
}

// checkIntervalsDecide fails unless each range's printed interval gives its verdict, and no point's contradicts its own.
func checkIntervalsDecide(t *testing.T, c *Comparison) {
	t.Helper()
	for _, curve := range c.AllCurves() {
		says := func(e Estimate, limit float64) Verdict {
			switch {
			case *e.Low > limit || *e.High < -limit:
				return map[bool]Verdict{true: Improvement, false: Regression}[*e.Low > 0 == curve.HigherIsBetter()]
			case *e.Low >= -limit && *e.High <= limit:
				return NoChange
			}
			return Inconclusive
		}
		for _, r := range curve.Ranges {
			if r.Low != nil && says(r.Estimate, r.Example.Limit) != r.Verdict {
				t.Fatalf("%s is called %s", curve.Sentence(r), r.Verdict)
			}
		}
		for _, p := range curve.Points {
			if p.Low != nil && !p.Verdict.isChange() && says(p.Estimate, p.Limit) != p.Verdict {
				t.Fatalf("%s at %d bytes, %s, is called %s", curve.Name, p.Size, p.Interval(), p.Verdict)
			}
		}
	}
}
