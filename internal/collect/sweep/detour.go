package sweep

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/cluster/traffic"
	"github.com/mpibench/mpibench/results"
)

// noteDetours takes the interface's name and rate off a group's points once any of its launches took another interface.
func (r *Run) noteDetours(g *Group, detours []traffic.Detour) {
	if len(detours) > 0 && !g.detoured {
		g.detoured = true
		var hosts []string
		for _, d := range detours {
			hosts = append(hosts, d.Host)
		}
		r.note(results.SeverityWarn, "wrong-interface",
			fmt.Sprintf("The counters show that %v, so the %s figures are not those of %s.", detours[0], g.Path,
				detours[0].Interface),
			detours[0].Advice, hosts...)
	}
	for _, it := range g.items {
		if g.detoured && it.measured() && r.Result.Points[it.index].Hosts > 1 {
			used := &r.Result.Points[it.index].Carrier
			used.Device, used.LineRateMbit = "", 0
		}
	}
}
