package advise

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/results"
)

// spareNodesCode is the code of the finding that an option needs more nodes for one job than for all of the work.
const spareNodesCode = "spare-nodes"

func (app Application) jobNodes() int { return max(app.Job.Nodes, app.Nodes) }

func (s *study) largestJob() Application {
	return slices.MaxFunc(s.Applications, func(a, b Application) int { return a.jobNodes() - b.jobNodes() })
}

// spareNodes is how many must be bought, beyond those that do the work, for the largest job to fit.
// Rented nodes are paid for only while they work.
func (s *study) spareNodes(offer int, working float64) float64 {
	const rounding = 1e-9
	if spare := float64(s.largestJob().jobNodes()) - working; spare > rounding && !s.Offers[offer].Rented {
		return spare
	}
	return 0
}

// expectedNodes is how many nodes of an offer the work keeps busy.
func (s *study) expectedNodes(offer int) float64 {
	return s.nodesFor(func(app int) float64 { return s.times[app][offer].estimate() })
}

// noteSpareNodes adds a finding for each offer whose pool is sized by the largest job.
func (s *study) noteSpareNodes(d *Decision) {
	largest := s.largestJob()
	for i, o := range s.Offers {
		if working := s.expectedNodes(i); s.spareNodes(i, working) > 0 {
			d.Findings = append(d.Findings, results.Finding{
				Severity: results.SeverityWarn, Code: spareNodesCode, Hosts: []string{},
				Message: fmt.Sprintf("%s is costed at %d nodes, which one job of %s takes. The work would keep %.1f busy.",
					o.Name, largest.jobNodes(), largest.Name, working),
			})
		}
	}
}
