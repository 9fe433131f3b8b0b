package advise

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/read/workload"
)

// An hour of compute and an hour of transfer on 4 nodes. RDMA takes 1 h + 0.1 h.
func twoHours() *workload.Workload { return profiled(4, time.Hour, time.Hour, time.Hour) }

func TestCloud(t *testing.T) {
	a := answer(t, ask(t, Prices{Standard: 2, RDMA: 3, Licence: 1}, twoHours()))
	near(t, "standard time", a.Standard.Seconds, 7200)
	near(t, "RDMA time", a.RDMA.Seconds, 3960)
	near(t, "its low end", a.RDMA.SecondsLow, 3600)
	near(t, "its high end", a.RDMA.SecondsHigh, 1.15*3960)
	near(t, "standard cost", a.Standard.Cost, 2*4*(2+1))
	near(t, "RDMA cost", a.RDMA.Cost, 1.1*4*(3+1))
	near(t, "ceiling", a.CeilingSpeedup, 2)
	near(t, "break-even price", a.BreakEvenPrice, 2/1.1*(2+1)-1)
	near(t, "break-even ratio", a.BreakEvenRatio, (2/1.1*(2+1)-1)/2)
	if a.Verdict != BuyRDMA || !strings.Contains(a.Summary, "27% less") {
		t.Errorf("got %s: %s", a.Verdict, a.Summary)
	}
}

// On RDMA the messages explain 360 s of 960 s in MPI. A quarter as much again may follow the network, tenfold.
func TestWaitingMayGrowOnASlowerNetwork(t *testing.T) {
	q := ask(t, Prices{}, profiled(4, time.Hour, 960*time.Second, time.Hour))
	q.ProfiledOn = RDMA
	a := answer(t, q)
	near(t, "standard time", a.Standard.Seconds, 3600+3600+600)
	near(t, "its high end", a.Standard.SecondsHigh, 1.15*(3600+3600+600+9*90))
}

// The speed-up is 2/1.1 = 1.818, in a range from 1.581 to its ceiling of 2.
func TestVerdictFollowsPrice(t *testing.T) {
	for price, want := range map[float64]Verdict{0: NeedsPrices, 0.5: BuyRDMA, 1.5: BuyRDMA, 1.58: BuyRDMA, 1.59: MeasureFirst, 1.82: MeasureFirst, 1.99: MeasureFirst, 2.01: KeepStandard} {
		a := answer(t, ask(t, Prices{Standard: 1, RDMA: price}, twoHours()))
		if a.Verdict != want || (want == MeasureFirst) != strings.Contains(strings.Join(a.NextSteps, "\n"), "--rdma-profile") {
			t.Errorf("at %g the verdict is %s with steps %q, want %s", price, a.Verdict, a.NextSteps, want)
		}
		near(t, "break-even ratio", a.BreakEvenRatio, 2/1.1)
	}
}

func TestWaitingForABusierRankGainsNothing(t *testing.T) {
	w := profiled(2, time.Hour, time.Second, time.Second)
	idle := w.Members[0]
	idle.Compute, idle.MPI = 12*time.Minute, 48*time.Minute+time.Second
	w.Members = append([]workload.Rank{idle}, w.Members...)
	a := answer(t, ask(t, Prices{Standard: 1, RDMA: 1.05}, w))
	if near(t, "RDMA time", a.RDMA.Seconds, 3600.1); a.Verdict != KeepStandard {
		t.Errorf("got %s: %s", a.Verdict, a.Summary)
	}
}

// A node of 10,000 with licences of 0.10 an hour, for 4 years at 50%: 17,532 hours, and 11,753.20 in all.
func TestOnPremises(t *testing.T) {
	prices := Prices{Standard: 10000, RDMA: 13000, Purchase: true, Licence: 0.1, LifetimeYears: 4, Utilisation: 0.5}
	a := answer(t, ask(t, prices, twoHours()))
	gain := 2/1.1 - 1
	near(t, "highest outlay", a.OnPremises.BreakEvenOutlay, gain*11753.2)
	near(t, "payback", a.OnPremises.PaybackYears, 3000/(gain*11753.2/4))
	near(t, "standard cost", a.Standard.Cost, 8*11753.2/17532)
	if a.Verdict != BuyRDMA {
		t.Errorf("got %s", a.Verdict)
	}
	prices.RDMA = float64(a.OnPremises.BreakEvenPurchase)
	a = answer(t, ask(t, prices, twoHours()))
	near(t, "payback at the break-even", a.OnPremises.PaybackYears, 4)
	near(t, "cost at the break-even", a.RDMA.Cost, float64(a.Standard.Cost))
}

// At 1.00 and 1.50 a node-hour:
//
//	nodes  standard       RDMA
//	2      10.5 h, 21.00  10.05 h, 30.15
//	4       6 h,   24.00   5.1 h (5 to 5.9), 30.60
//	8       5 h,   40.00   2.75 h (2.5 to 3.2), 33.00 (30.00 to 37.95)
func TestDeadline(t *testing.T) {
	q := ask(t, Prices{Standard: 1, RDMA: 1.5},
		profiled(8, 150*time.Minute, 150*time.Minute, 150*time.Minute), profiled(2, 10*time.Hour, 30*time.Minute, 30*time.Minute), profiled(4, 5*time.Hour, time.Hour, time.Hour))
	for _, c := range []struct {
		hours   float64
		verdict Verdict
		role    Role
		nodes   int
		cost    float64
	}{
		{0, KeepStandard, Standard, 2, 21}, {12, KeepStandard, Standard, 2, 21}, {7, KeepStandard, Standard, 4, 24},
		{5.9, BuyRDMA, RDMA, 4, 30.6}, {5.5, BuyRDMA, RDMA, 8, 33}, {4, BuyRDMA, RDMA, 8, 33}, {3, MeasureFirst, "", 0, 0}, {1, MeasureFirst, "", 0, 0},
	} {
		q.Deadline = time.Duration(c.hours * float64(time.Hour))
		a, got := answer(t, q), Option{}
		if a.Cheapest != nil {
			got = *a.Cheapest
		}
		if near(t, "cheapest cost", got.Cost, c.cost); a.Verdict != c.verdict || got.Role != c.role || got.Nodes != c.nodes {
			t.Errorf("within %g h: %s on %d nodes, and %s: %s", c.hours, got.Role, got.Nodes, a.Verdict, a.Summary)
		}
	}
	q.Deadline = 330 * time.Minute
	near(t, "break-even between the two that are in time", answer(t, q).BreakEvenRatio, 40.0/22)
}

func TestCPUSpeedIsKeptApart(t *testing.T) {
	q := ask(t, Prices{}, twoHours())
	q.CPUSpeed = 2
	a := answer(t, q)
	near(t, "speed-up", a.Speedup, 2/0.6)
	near(t, "the network's part", a.NetworkSpeedup, 2/1.1)
}

func TestRunOnRDMAReplacesThePrediction(t *testing.T) {
	q := ask(t, Prices{Standard: 1, RDMA: 1.7}, twoHours())
	q.OnRDMA = []*workload.Workload{runOnRDMA()}
	a := answer(t, q)
	if near(t, "speed-up", a.SpeedupLow, 1.6); a.Verdict != KeepStandard || !a.RDMA.Measured {
		t.Errorf("got %s: %s", a.Verdict, a.Summary)
	}
	q.RDMA, q.OnRDMA[0].Name = reference(t, RDMA), "other"
	a = answer(t, q)
	if a.RDMA.Network != "the network of job-rdma" || !warns(a, "different-programs") {
		t.Errorf("another program's run on %s gave %+v", a.RDMA.Network, a.Findings)
	}
	for want, spoil := range map[string]func(*workload.Workload){
		"ranks and nodes of a --profile": func(w *workload.Workload) { w.Nodes = 2 },
		"ran on one host":                func(w *workload.Workload) { w.Local = true },
		"a run on each network":          func(w *workload.Workload) { w.Source = "job" },
	} {
		q.OnRDMA[0] = runOnRDMA()
		spoil(q.OnRDMA[0])
		if _, err := q.Answer(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func runOnRDMA() *workload.Workload {
	w := profiled(4, time.Hour, 15*time.Minute, time.Hour)
	w.Source = "job-rdma"
	return w
}

func TestAReferenceForTheProfiledNetworkIsFlagged(t *testing.T) {
	q := ask(t, Prices{}, twoHours())
	q.RDMA = reference(t, RDMA)
	if warns(answer(t, q), "network-assumed") {
		t.Error("a measured network is said to be assumed")
	}
	q.Standard = reference(t, Standard)
	if !warns(answer(t, q), "network-assumed") {
		t.Error("a reference passes for the network that the job ran on")
	}
}

func TestWithoutSizesThereIsOnlyACeiling(t *testing.T) {
	w := profiled(4, 80*time.Second, 20*time.Second, 0)
	w.Unsized = "it has no message sizes"
	for price, want := range map[float64]Verdict{0: NeedsPrices, 1.2: MeasureFirst, 1.3: KeepStandard} {
		a := answer(t, ask(t, Prices{Standard: 1, RDMA: price}, w))
		near(t, "ceiling", a.CeilingSpeedup, 1.25)
		data, err := json.Marshal(a)
		if a.Verdict != want || !warns(a, "ceiling-only") || a.RDMA.Seconds.Known() || err != nil || !strings.Contains(string(data), `"break_even_price_ratio":null`) {
			t.Errorf("at %g: %s, %v", price, data, err)
		}
	}
}

func TestImpossiblePrices(t *testing.T) {
	for _, p := range []Prices{{Standard: -1, RDMA: 2}, {Standard: 1, RDMA: math.NaN()}, {RDMA: 2}, {Licence: 1}, {Standard: 1, Utilisation: 0.5}} {
		if _, err := ask(t, p, twoHours()).Answer(); err == nil {
			t.Errorf("%+v was taken", p)
		}
	}
}

func TestPropertiesOfAnyWorkload(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ops := []workload.Op{workload.Send, workload.Send, workload.Barrier, workload.Allreduce, workload.Alltoall, workload.Allgather, workload.ReduceScatter}
	for range 500 {
		nodes := 2 + random.IntN(30)
		w := &workload.Workload{Nodes: nodes, Ranks: nodes * (1 + random.IntN(8)), Timed: random.IntN(4) > 0}
		for range 1 + random.IntN(3) {
			r := workload.Rank{Compute: time.Duration(1+random.IntN(99)) * time.Second, Replies: random.Float64()}
			r.MPI = 100*time.Second - r.Compute
			for range random.IntN(4) {
				r.Sent = append(r.Sent, workload.Traffic{Op: ops[random.IntN(len(ops))], Count: math.Exp2(14 * random.Float64()), Bytes: math.Exp2(24 * random.Float64()),
					AtOnce: 8 * random.Float64(), Ranks: 1 + random.IntN(w.Ranks)})
			}
			w.Members = append(w.Members, r)
		}
		q := ask(t, Prices{Standard: 1, RDMA: 0.5 + 3*random.Float64(), Licence: random.Float64()}, w)
		q.ProfiledOn = []Role{Standard, RDMA}[random.IntN(2)]
		a := answer(t, q)
		for _, o := range a.Options {
			if near(t, "sum of parts", o.Compute+o.Transfer+o.Waiting, float64(o.Seconds)); !(o.SecondsLow <= o.Seconds && o.Seconds <= o.SecondsHigh) || o.Waiting < 0 {
				t.Fatalf("%+v gave %+v", w, o)
			}
		}
		if a.Speedup < 1-1e-9 || a.SpeedupHigh > a.CeilingSpeedup+1e-9 {
			t.Fatalf("a network ten times as fast gives %g, under a ceiling of %g, for %+v", a.Speedup, a.CeilingSpeedup, w)
		}
		if (a.Verdict == BuyRDMA) != (a.PriceRatio < a.BreakEvenRatioLow) || (a.Verdict == KeepStandard) != (a.PriceRatio >= a.BreakEvenRatioHigh) {
			t.Fatalf("%s at %g, with a break-even from %g to %g", a.Verdict, a.PriceRatio, a.BreakEvenRatioLow, a.BreakEvenRatioHigh)
		}
		q.RDMA = network(t, "rdma", 90, 100)
		near(t, "speed-up from an equal network", answer(t, q).Speedup, 1)
	}
}

func TestAJobOnUnknownNodesGetsACeiling(t *testing.T) {
	w := profiled(2, 3*time.Second, time.Second, time.Second)
	w.Nodes = 0
	if err := w.Place(0); err != nil {
		t.Fatal(err)
	}
	a := answer(t, ask(t, Prices{}, w))
	near(t, "the ceiling", a.CeilingSpeedup, 4.0/3)
	if !warns(a, "ceiling-only") {
		t.Errorf("findings: %v", a.Findings)
	}
}
