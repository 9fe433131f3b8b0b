package trace

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/results"
)

func TestFollow(t *testing.T) {
	const a, b, c, other = "10.0.0.1", "10.0.0.2", "10.0.0.3", "10.0.0.9"
	whole := results.Route{Hops: []string{a, b, c}, Arrived: true}
	for name, test := range map[string]struct {
		request Request
		// routers are those on the way, with "" for one that is silent. lost are the packets that vanish, counted from 1.
		routers []string
		lost    []int
		isDead  bool
		want    results.Route
		mostTTL int
	}{
		"no router":         {want: results.Route{Arrived: true}, mostTTL: 1},
		"three routers":     {routers: whole.Hops, want: whole, mostTTL: 4},
		"a silent one":      {routers: []string{a, "", c}, want: results.Route{Hops: []string{a, "", c}, Arrived: true}, mostTTL: 4},
		"all are silent":    {routers: make([]string, 5), want: results.Route{Hops: make([]string, 5), Arrived: true}, mostTTL: 6},
		"the last is lost":  {routers: whole.Hops, lost: []int{4, 5}, want: whole, mostTTL: 6},
		"a dead end":        {routers: []string{a, b}, isDead: true, want: results.Route{Hops: []string{a, b}}, mostTTL: 8},
		"a gap is filled":   {request: Request{Known: whole}, routers: whole.Hops, lost: []int{2, 4}, want: whole, mostTTL: 4},
		"RoCE stops short":  {request: Request{Protocol: RoCE, Known: results.Route{Hops: make([]string, 3), Arrived: true}}, routers: whole.Hops, want: whole, mostTTL: 3},
		"the first skipped": {request: Request{SkipsFirst: true}, routers: whole.Hops, want: results.Route{Hops: []string{"", b, c}, Arrived: true}, mostTTL: 4},
		"another route": {
			request: Request{Known: whole}, routers: []string{a, other, c},
			want: results.Route{Hops: []string{a, other, c}, Arrived: true, Changed: true}, mostTTL: 4,
		},
	} {
		sent, mostTTL := 0, 0
		got, err := test.request.follow(t.Context(), func(ttl int) (answer sys.TraceAnswer, _ error) {
			sent, mostTTL = sent+1, max(mostTTL, ttl)
			switch {
			case slices.Contains(test.lost, sent):
			case ttl > len(test.routers):
				answer.Arrived = !test.isDead
			default:
				answer.Router, _ = netip.ParseAddr(test.routers[ttl-1])
			}
			return answer, nil
		})
		if diff := cmp.Diff(test.want, got); diff != "" || err != nil || mostTTL != test.mostTTL {
			t.Errorf("%s: up to TTL %d, with %v (-want +got):\n%s", name, mostTTL, err, diff)
		}
	}
}
