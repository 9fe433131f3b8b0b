package advise

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// wire adds a path on which a message takes latency plus its bytes over the rate, up to 4 MiB.
func wire(r *results.Result, path results.Path, hosts int, carrier results.Carrier, latencyMicroseconds, mbPerS float64) *results.Result {
	r.Name, r.Kind, r.Complete = "result", results.KindRun, true
	for size := 0; size <= 4<<20; size = max(8, 2*size) {
		point := func(probe string, unit results.Unit, value float64) results.Point {
			return results.Point{
				Series: results.Series{Probe: probe, Path: path, Ranks: 2, Hosts: hosts, Unit: unit, Statistic: results.StatisticMean, Memory: "host"},
				Size:   size, Carrier: carrier, Origin: results.Origin{Tool: "mpibench"}, Samples: []results.Sample{{Reported: value}},
			}
		}
		r.Points = append(r.Points, point("latency", results.Microseconds, latencyMicroseconds+float64(size)/mbPerS), point("bandwidth", results.MBPerSecond, mbPerS))
	}
	return r
}

func network(t *testing.T, path results.Path, latencyMicroseconds, mbPerS float64) *Network {
	t.Helper()
	n, err := FromResult(wire(new(results.Result), path, 2, results.Carrier{}, latencyMicroseconds, mbPerS), Standard, path)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func reference(t *testing.T, role Role) *Network {
	t.Helper()
	n, err := FromReference(DefaultReference(role))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// ask compares networks on which a 1,000-byte message takes 100 us and 10 us.
func ask(t *testing.T, prices Prices, workloads ...*workload.Workload) Question {
	t.Helper()
	return Question{Workloads: workloads, Prices: prices, Standard: network(t, results.PathTCP, 90, 100), RDMA: network(t, results.PathRDMA, 9, 1000)}
}

// profiled has one rank on each node. Its messages take `transfer` on the standard network of ask.
func profiled(nodes int, compute, mpi, transfer time.Duration) *workload.Workload {
	sent := []workload.Traffic{{Op: workload.Send, Count: transfer.Seconds() / 100e-6, Bytes: 1000, OffNode: 1, Placed: true}}
	return &workload.Workload{Name: "job", Source: "job", Origin: workload.Measured, Ranks: nodes, Nodes: nodes, Timed: true,
		Members: []workload.Rank{{Compute: compute, MPI: mpi, Sent: sent, Received: sent}}}
}

func answer(t *testing.T, q Question) *Advice {
	t.Helper()
	a, err := q.Answer()
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func near[T ~float64](t *testing.T, what string, got T, want float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= 1e-6*math.Abs(want)+1e-12) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func warns(a *Advice, code string) bool {
	return slices.ContainsFunc(a.Findings, func(f results.Finding) bool { return f.Code == code })
}
