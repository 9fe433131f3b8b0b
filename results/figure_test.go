package results

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestFiguresFollowTheirDefinitions(t *testing.T) {
	sample := Sample{Iterations: 1000, Elapsed: 4 * time.Millisecond}
	for _, c := range []struct {
		unit           Unit
		messages, size int
		want           float64
	}{{Microseconds, 2, 8, 2}, {MBPerSecond, 64, 1000, 16_000}, {MessagesPerSecond, 128, 8, 32e6}} {
		p := Point{Series: Series{Unit: c.unit}, Messages: c.messages, Size: c.size, Samples: []Sample{sample}}
		if got, ok := p.Figure(); !ok || math.Abs(got.Value/c.want-1) > 1e-12 || got.Launches != 1 {
			t.Errorf("%s: got %+v, want %v", c.unit, got, c.want)
		}
	}
	if got, ok := (&Point{Status: StatusSkipped}).Figure(); ok {
		t.Errorf("a skipped point has the figure %+v", got)
	}
}

func TestTheIntervalIsTheSignTests(t *testing.T) {
	// The lower rank of the 95% interval of a median, by the binomial distribution.
	for launches, low := range map[int]float64{1: 1, 3: 1, 8: 1, 9: 2, 10: 2, 12: 3, 20: 6} {
		var p Point
		for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(launches) {
			p.Samples = append(p.Samples, Sample{Reported: float64(i + 1)})
		}
		n := float64(launches)
		if got, _ := p.Figure(); got != (Figure{Value: (n + 1) / 2, Low: low, High: n + 1 - low, Launches: launches}) {
			t.Errorf("%d launches: got %+v", launches, got)
		}
	}
}

func TestBusBandwidthIsThatOfNCCLTests(t *testing.T) {
	for probe, want := range map[string]float64{"broadcast": 100, "allreduce": 150, "reduce-scatter": 75, "allgather": 300, "alltoall": 300, "latency": 0} {
		p := Point{Series: Series{Probe: probe, Ranks: 4, Unit: Microseconds}, Size: 1000, Samples: []Sample{{Reported: 10}}}
		if got, _ := p.BusBandwidth(); got != want {
			t.Errorf("%s: got %v, want %v", probe, got, want)
		}
	}
}

func TestBusBandwidthIsThatOfTheSlowestRank(t *testing.T) {
	p := Point{Series: Series{Probe: "broadcast", Ranks: 2, Unit: Microseconds, Statistic: StatisticMean}, Size: 1200}
	p.Samples = []Sample{{Reported: 70, Slowest: &Slowest{Microseconds: 100}}}
	if got, _ := p.BusBandwidth(); got != 12 {
		t.Errorf("got %v MB/s, want 12", got)
	}
	p.Samples[0].Slowest = nil
	if got, ok := p.BusBandwidth(); ok {
		t.Errorf("a mean over ranks gave %v MB/s", got)
	}
}

func TestHistogramsMergeExactlyAndKeepQuantilesWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		times := make([]time.Duration, 1000+random.IntN(2000))
		for i := range times {
			times[i] = time.Duration(math.Exp(4 + 14*random.Float64()))
		}
		cut := random.IntN(len(times))
		merged := NewHistogram(times[:cut]).merge(NewHistogram(times[cut:]))
		if !slices.Equal(merged, NewHistogram(times)) {
			t.Fatal("merging differs from counting at once")
		}
		slices.Sort(times)
		for _, q := range []float64{0.5, 0.99, 0.999} {
			want := times[int(math.Ceil(q*float64(len(times))-1e-9))-1]
			if got, ok := merged.Quantile(q); !ok || (got-want).Abs() > want/100 {
				t.Fatalf("quantile %v: got %v, want %v", q, got, want)
			}
		}
	}
	if got, ok := NewHistogram(make([]time.Duration, 999)).Quantile(0.999); ok {
		t.Errorf("999 round trips gave a p99.9 of %v", got)
	}
}
