package advise

import (
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

func TestAProfileSaysWhichNetworkItHad(t *testing.T) {
	w := profiled(4, time.Hour, 6*time.Minute, time.Hour)
	w.Carrier = results.PathRDMA
	q := ask(t, Prices{Standard: 1, RDMA: 1.2}, w)
	if a := answer(t, q); !a.RDMA.Measured || a.Verdict != BuyRDMA {
		t.Errorf("a run over RDMA gave %s: %s", a.Verdict, a.Summary)
	}
	q = ask(t, Prices{Standard: 1, RDMA: 3}, twoHours())
	q.OnRDMA = []*workload.Workload{runOnRDMA()}
	q.OnRDMA[0].Carrier = results.PathTCP
	if a := answer(t, q); a.Verdict != MeasureFirst || a.Reason != "wrong-network" || a.Speedup.Known() {
		t.Errorf("an RDMA run that fell back to TCP gave %s: %s", a.Verdict, a.Summary)
	}
}

func TestACloseCallLeans(t *testing.T) {
	for price, want := range map[float64]Role{1.7: RDMA, 1.9: Standard} {
		a := answer(t, ask(t, Prices{Standard: 1, RDMA: price}, twoHours()))
		if a.Reason != closeCall || a.Leans != want || !strings.Contains(a.Summary, "leans to "+want.Title()) {
			t.Errorf("at %g: %s, %s", price, a.Leans, a.Summary)
		}
	}
}

// Each rank's million messages within its node take 0.5 us and 1,000 B at 5 GB/s.
func TestWorkWithinANodeDoesNotSpeedUp(t *testing.T) {
	w := &workload.Workload{Nodes: 2, Ranks: 4, Members: []workload.Rank{{Compute: time.Second, Sent: []workload.Traffic{
		{Op: workload.Send, Count: 1e6, Bytes: 1000, Placed: true},
		{Op: workload.Send, Count: 1e4, Bytes: 1000, Placed: true, OffNode: 1},
	}}}}
	a := answer(t, ask(t, Prices{}, w))
	near(t, "within nodes", a.RDMA.WithinNodes, 0.7)
	near(t, "speed-up", a.Speedup, 2.7/1.8)
}

func TestLargeExchangesTakeTurnsOnTCP(t *testing.T) {
	large := []workload.Traffic{{Op: workload.Send, Count: 1, Bytes: 1e6, OffNode: 1, Placed: true}}
	w := &workload.Workload{Nodes: 2, Ranks: 2, Members: []workload.Rank{{Sent: large, Received: large}}}
	for path, want := range map[results.Path]float64{results.PathTCP: 13090, results.PathRDMA: 10090} {
		near(t, string(path), 1e6*newModel(w, network(t, path, 90, 100)).transfer(w.Members[0], expected), want)
	}
}

func TestAStallMovesOnlyTheRange(t *testing.T) {
	r := wire(new(results.Result), results.PathTCP, 2, results.Carrier{}, 90, 100)
	for _, p := range r.Points {
		if p.Size >= 1<<20 {
			p.Samples[0].Reported *= map[string]float64{"latency": 5, "bandwidth": 0.2}[p.Probe]
		}
	}
	n, _ := Genuine(r, Standard)
	near(t, "rate", n.flowRate(), 100e6)
	near(t, "2 MiB", n.loneTime(2<<20, expected), 4*(90e-6+(512<<10)/100e6))
	near(t, "2 MiB at worst", n.loneTime(2<<20, worst), 5*(90e-6+(2<<20)/100e6))
	if _, noted := firstWith(n.caveats, "stalled-curve"); !noted {
		t.Errorf("no note in %v", n.caveats)
	}
}

func TestTypedNetworks(t *testing.T) {
	for _, text := range []string{"25Gbit/s,20us", "25 Gbit/s 20 µs TCP", "0.02ms, 25G", "3125MB/s;20us"} {
		n, err := FromName(text)
		if err != nil {
			t.Fatal(err)
		}
		near(t, text, n.loneTime(1<<20, expected), 20e-6+(1<<20)/(0.94*3125e6))
	}
	for _, text := range []string{"25", "25Gbit/s", "25Gbit/s,20", "20us,20us", "25G,0us", "25G,20m", "2,5G,20us"} {
		if _, err := FromName(text); err == nil {
			t.Errorf("%s was taken", text)
		}
	}
}

// An hour of compute on 4 nodes is half an hour on 8. Of the 18 million messages of a rank there, each takes 100 us.
func TestProjection(t *testing.T) {
	q := ask(t, Prices{Standard: 1, RDMA: 1.1}, twoHours())
	q.Counts = profiled(8, 99*time.Hour, 99*time.Hour, 30*time.Minute)
	q.Counts.Source = "crowded"
	a := answer(t, q)
	near(t, "standard time", a.Standard.Seconds, 3600)
	near(t, "RDMA time", a.RDMA.Seconds, 1980)
	if a.RDMA.Nodes != 8 || a.Standard.Measured || a.Verdict != BuyRDMA || !warns(a, "projected") {
		t.Errorf("on %d nodes, %s: %s", a.RDMA.Nodes, a.Verdict, a.Summary)
	}
	q.Counts.Ranks = 9
	a = answer(t, q)
	if f, _ := firstWith(a.Findings, "too-far"); a.Verdict != MeasureFirst || !strings.Contains(f.Advice, "at least 5") {
		t.Errorf("past twice the nodes, %s: %s %s", a.Verdict, a.Summary, f.Advice)
	}
}
