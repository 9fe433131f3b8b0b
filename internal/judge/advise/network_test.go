package advise

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

func TestTransferTimes(t *testing.T) {
	send := workload.Traffic{Op: workload.Send, Count: 1, Bytes: 1000, OffNode: 1, Placed: true}
	with := func(change func(*workload.Traffic)) []workload.Traffic {
		changed := send
		change(&changed)
		return []workload.Traffic{changed}
	}
	one := []workload.Traffic{send}
	collective := func(op workload.Op, ranks int, bytes float64) workload.Rank {
		return workload.Rank{Sent: []workload.Traffic{{Op: op, Count: 1, Bytes: bytes, Ranks: ranks}}}
	}
	// On 4 nodes, with 90 us of latency and 100 bytes in each us.
	for name, c := range map[string]struct {
		perNode      int
		rank         workload.Rank
		microseconds float64
	}{
		"an exchange counts once":     {1, workload.Rank{Sent: one, Received: one}, 100},
		"a ping-pong counts twice":    {1, workload.Rank{Sent: one, Received: one, Replies: 1}, 200},
		"a stream pays latency once":  {1, workload.Rank{Sent: with(func(t *workload.Traffic) { t.Count, t.AtOnce = 5, 5 })}, 100 + 4*10},
		"on-node traffic is apart":    {2, workload.Rank{Sent: with(func(t *workload.Traffic) { t.OffNode = 0 })}, 0},
		"ranks share their link":      {8, workload.Rank{Sent: with(func(t *workload.Traffic) { t.Bytes = 1e6 })}, 8 * 10000},
		"half of a 2x2x2 grid leaves": {8, workload.Rank{Sent: with(func(t *workload.Traffic) { t.Placed = false })}, 50},
		"sizes go on at the rate":     {1, workload.Rank{Sent: with(func(t *workload.Traffic) { t.Bytes = 1e8 })}, 90 + 1e6},
		"barrier":                     {8, collective(workload.Barrier, 32, 0), 2 * 90},
		"small allreduce":             {8, collective(workload.Allreduce, 32, 1000), 2 * 100},
		"large allreduce":             {1, collective(workload.Allreduce, 4, 4e6), 4*90 + 2*30000},
		"allgather":                   {2, collective(workload.Allgather, 8, 1000), 2*90 + 60},
		"large alltoall":              {2, collective(workload.Alltoall, 8, 1e5), 2 * 6 * 1000},
	} {
		w := &workload.Workload{Nodes: 4, Ranks: 4 * c.perNode, Members: []workload.Rank{c.rank}}
		near(t, name, newModel(w, network(t, results.PathTCP, 90, 100)).transfer(c.rank, expected)*1e6, c.microseconds)
	}
}

func TestPingPongOnCreditDoesNotBeatTheStream(t *testing.T) {
	n := network(t, results.PathTCP, 10, 1000)
	n.streaming = network(t, results.PathTCP, 10, 100).streaming
	near(t, "a small message", n.loneTime(100, expected), 10.1e-6)
	near(t, "a large message", n.loneTime(1e6, expected), 0.01)
}

func TestCollectiveUsesItsOwnCurveOnlyAtItsOwnShape(t *testing.T) {
	r := wire(new(results.Result), results.PathTCP, 2, results.Carrier{}, 90, 100)
	allreduce := r.Points[0]
	allreduce.Probe, allreduce.Size, allreduce.Ranks, allreduce.Hosts, allreduce.Samples = "allreduce", 8, 4, 4, []results.Sample{{Reported: 777}}
	r.Points = append(r.Points, allreduce)
	for nodes, want := range map[int]CurveCost{4: {777e-6, false}, 2: {90.08e-6, true}} {
		w := profiled(nodes, time.Second, time.Second, 0)
		w.Members[0].Sent = []workload.Traffic{{Op: workload.Allreduce, Count: 1, Bytes: 8, Ranks: nodes}}
		q := ask(t, Prices{}, w)
		q.Standard, _ = Genuine(r, Standard)
		got := answer(t, q).Traffic[0].Standard
		if near(t, "allreduce", got.Seconds, want.Seconds); got.Modelled != want.Modelled {
			t.Errorf("on %d nodes, modelled is %v", nodes, got.Modelled)
		}
	}
}

func TestStandInsAreNeverPassedOff(t *testing.T) {
	overTCP, overRDMA := results.Carrier{Network: results.PathTCP}, results.Carrier{Network: results.PathRDMA}
	type path struct {
		name    results.Path
		hosts   int
		carrier results.Carrier
	}
	tcp, rdma := path{"tcp", 2, overTCP}, path{"rdma", 2, overRDMA}
	for _, c := range []struct {
		paths          []path
		standard, rdma string // an empty one is refused
		last           medium // what the last path stands in as, when it is named
	}{
		{[]path{tcp, rdma, {"mpi", 2, overRDMA}}, "tcp", "mpi", ""},
		{[]path{tcp, rdma, {"mpi", 2, overTCP}}, "mpi", "rdma", tcpMedium},
		{[]path{{"tcp", 1, overTCP}, {"shm", 1, results.Carrier{}}}, "tcp", "", sharedMemory},
		{[]path{{"shm", 1, results.Carrier{}}, {"tcp", 1, overTCP}}, "tcp", "", loopback},
		{[]path{tcp, {"mpi", 1, results.Carrier{}}}, "tcp", "", sharedMemory},
		{[]path{tcp, {"rdma", 1, overRDMA}}, "tcp", "", oneHostRDMA},
		{[]path{tcp, {"rdma", 2, results.Carrier{Network: results.PathRDMA, Software: true}}}, "tcp", "", softwareRDMA},
	} {
		r := new(results.Result)
		for i, p := range c.paths {
			wire(r, p.name, p.hosts, p.carrier, float64(1+i), 100)
		}
		for role, want := range map[Role]string{Standard: c.standard, RDMA: c.rdma} {
			n, err := FromResult(r, role, "")
			if want == "" && (err == nil || !strings.Contains(err.Error(), "--rdma-path")) || want != "" && (err != nil || !strings.HasSuffix(n.Name, want)) {
				t.Errorf("%v: %s is %+v, %v; want %q", c.paths, role, n, err, want)
			}
		}
		if _, genuine := Genuine(r, RDMA); genuine != (c.rdma != "") {
			t.Errorf("%v: genuine RDMA is %v", c.paths, genuine)
		}
		q := ask(t, Prices{}, twoHours())
		q.RDMA, _ = FromResult(r, RDMA, c.paths[len(c.paths)-1].name)
		if a, want := answer(t, q), c.last != ""; a.RDMA.StandIn != string(c.last) || warns(a, "stand-in") != want || strings.Contains(a.Summary, "standing in") != want {
			t.Errorf("%v: %q stands in, and the summary is: %s", c.paths, a.RDMA.StandIn, a.Summary)
		}
	}
}

func TestOneVariantOfAnImportIsUsedAndNamed(t *testing.T) {
	variant := func(transport, probe string, mbPerS float64) (points []results.Point) {
		for _, p := range wire(new(results.Result), results.PathMPI, 2, results.Carrier{}, 2, mbPerS).Points {
			p.Variant, p.Conditions = "UCX_TLS "+transport, map[string]string{"UCX_TLS": transport}
			if p.Probe == probe {
				points = append(points, p)
			}
		}
		return points
	}
	r := &results.Result{Name: "logs", Kind: results.KindImport, Complete: true, Points: slices.Concat(
		variant("rc", "latency", 10000), variant("tcp", "latency", 1000),
		variant("dc", "bandwidth", 5000), variant("rc", "bandwidth", 10000))}
	n, err := FromResult(r, RDMA, "")
	if err != nil {
		t.Fatal(err)
	}
	if rate := n.streaming.rate(); rate < 9e9 {
		t.Errorf("the latency of rc was joined to a bandwidth of %g B/s", rate)
	}
	if f, _ := firstWith(n.caveats, "one-variant"); !strings.Contains(f.Message, "UCX_TLS rc") {
		t.Errorf("the variant is not named in %v", n.caveats)
	}
}

func TestCurvesThatDoNotCoverTheSizes(t *testing.T) {
	for _, c := range []struct {
		from, to int
		bytes    float64
		want     string
	}{
		{8, 1024, 1e6, "too soon to tell its bandwidth"}, {1 << 20, 4 << 20, 8, "starts at 1 MiB"},
		{8, 64 << 10, 1e6, "Larger messages are assumed"}, {1024, 4 << 20, 8, "Smaller messages are assumed"},
	} {
		r := wire(new(results.Result), results.PathTCP, 2, results.Carrier{}, 90, 100)
		r.Points = slices.DeleteFunc(r.Points, func(p results.Point) bool { return p.Size < c.from || p.Size > c.to })
		w := twoHours()
		w.Members[0].Sent[0].Bytes = c.bytes
		q := ask(t, Prices{}, w)
		q.Standard, _ = Genuine(r, Standard)
		a, err := q.Answer()
		if err != nil && !strings.Contains(err.Error(), c.want) ||
			err == nil && !slices.ContainsFunc(a.Findings, func(f results.Finding) bool { return strings.Contains(f.Message, c.want) }) {
			t.Errorf("%+v gave %v, %v", c, a, err)
		}
	}
}

func TestUnsteadyCurveWidensTheRange(t *testing.T) {
	r := wire(new(results.Result), results.PathRDMA, 2, results.Carrier{}, 9, 1000)
	for i, p := range r.Points {
		r.Points[i].Samples = append(p.Samples, p.Samples[0], results.Sample{Reported: 3 * p.Samples[0].Reported})
	}
	q := ask(t, Prices{}, twoHours())
	q.RDMA, _ = Genuine(r, RDMA)
	a := answer(t, q)
	if near(t, "high end", a.RDMA.SecondsHigh, 1.15*(3600+3*360)); !warns(a, "unsteady-curve") {
		t.Errorf("no warning in %v", a.Findings)
	}
}

func TestReferencesHoldThePublishedFigures(t *testing.T) {
	for name, want := range map[string][2]float64{
		"aws-c5n-tcp": {34.8, 1180}, "aws-c5n-efa": {16.1, 8250}, "roce-25": {1.38, 3060}, "infiniband-100": {1.02, 12200}, "infiniband-200": {1.57, 24700},
	} {
		n, err := FromReference(name)
		if err != nil {
			t.Fatal(err)
		}
		near(t, name+" at 8 B", n.loneTime(8, expected)*1e6, want[0])
		near(t, name+" at 4 MiB", 4<<20/n.streaming.last().seconds[expected]/1e6, want[1])
	}
}
