package health

import (
	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

const (
	// A whole network is late if another joins the same hosts, with the same hardware, in under this share of its time.
	lateShare = 1.0 / 3
	// mostTwins is how many paths of two networks are compared.
	mostTwins = 64
)

// latencyShare returns the share of its own usual latency that is expected of a network. That is 1 unless it is
// late, since a delay on all of its paths does not show among them.
func latencyShare(q *inquiry, n *network) float64 {
	share := 1.0
	for _, other := range q.rails {
		if other == n {
			continue
		}
		shares, allowed := twinShares(n, other)
		if len(shares) > 0 && stats.Quantile(allowed, 0.75) < lateShare {
			share = min(share, stats.Quantile(shares, 0.5))
		}
	}
	return share
}

// twinShares divides the latency of other's paths by that of their twins in n, which join the same two hosts with
// the same hardware. The second list allows for the scheduler, where ranks slept.
func twinShares(n, other *network) (shares, allowed []float64) {
	type likeness struct {
		host  string
		class int
	}
	twins := make(map[likeness]matrix.ID, len(other.Ports))
	for i, port := range other.Ports {
		twins[likeness{port.Host, port.Class}] = matrix.ID(i)
	}
	twinOf := func(id matrix.ID) (matrix.ID, bool) {
		twin, found := twins[likeness{n.Ports[id].Host, n.Ports[id].Class}]
		return twin, found
	}
	for p := range n.Paths() {
		from, hasFrom := twinOf(p.Ends().From)
		to, hasTo := twinOf(p.Ends().To)
		if !hasFrom || !hasTo || p.Latency() == 0 {
			continue
		}
		if latency := other.Path(matrix.Ends{From: from, To: to}).Latency(); latency > 0 {
			shares, allowed = append(shares, latency/p.Latency()), append(allowed, n.LatencyRatio(latency, p.Latency()))
		}
		if len(shares) == mostTwins {
			break
		}
	}
	return shares, allowed
}
