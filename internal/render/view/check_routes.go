package view

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/routed"
	"github.com/mpibench/mpibench/internal/render/page"
)

// checkRouteFacts says how much of each routed network's links was covered.
func checkRouteFacts(networks []routed.Summary) page.Facts {
	var facts page.Facts
	for _, n := range networks {
		text := fmt.Sprintf("%s between %s", units.Count(n.Flows, "flow"), units.Count(len(n.Groups), "group"))
		if n.Links > 0 {
			text += fmt.Sprintf(" covered %d of %s that traces showed between routers (%d%%)", n.LinksCovered,
				units.Count(n.Links, "directed link"), 100*n.LinksCovered/n.Links)
		}
		if n.FlowsWithGaps > 0 {
			text += fmt.Sprintf("; %d could not be traced in full", n.FlowsWithGaps)
		}
		if len(networks) > 1 {
			text += ", on " + n.Network
		}
		facts = append(facts, page.Fact{Name: "Routes", Value: text})
	}
	return facts
}
