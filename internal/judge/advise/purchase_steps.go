package advise

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/base/suggest"
)

// widestRange returns the application that leaves the most doubt between two offers.
func (s *study) widestRange(a, b int) int {
	widest, most := 0, math.Inf(-1)
	for i, app := range s.Applications {
		highA, lowB := s.worstFor(i, a, b)
		highB, lowA := s.worstFor(i, b, a)
		if width := app.Share * (highA - lowA + highB - lowB); width > most {
			widest, most = i, width
		}
	}
	return widest
}

// nextSteps runs the application with the widest range between the first two contenders on each of them.
func (s *study) nextSteps(contenders []int) []string {
	if len(contenders) < 2 {
		return nil
	}
	a, b := contenders[0], contenders[1]
	widest := s.widestRange(a, b)
	app := s.Applications[widest]
	steps := []string{"# The widest range is that of " + oneLine(app.Name) + "."}
	var runs []string
	for _, i := range []int{a, b} {
		if t := s.times[widest][i]; t.measured && t.low == t.high {
			continue
		}
		name := oneLine(s.Offers[i].Name)
		folder := suggest.Tidy(oneLine(app.Name) + " on " + name)
		steps = append(steps, fmt.Sprintf("# On %d idle nodes of %s:", app.Job.Nodes, name), profileCommand(app.Job, folder))
		runs = append(runs, fmt.Sprintf("%q: %q", name, folder))
	}
	return append(steps, "# Add this to the application, and ask again:", "#   runs: {"+strings.Join(runs, ", ")+"}",
		s.askAgain())
}

// stepsFor profiles again the applications that a finding with the code may be about.
func (s *study) stepsFor(code string) (steps []string) {
	for _, app := range s.Applications {
		c := caveats(slices.Clone(app.Job.Caveats))
		if profiled := app.ProfiledOn.carried(app.Job); profiled != nil {
			c.ofCarrier(app.Job, profiled)
		}
		if f, found := firstWith(c, code); found {
			steps = append(steps, "# "+oneLine(app.Name+": "+f.Advice), profileCommand(app.Job, suggest.Tidy(app.Name+" again")))
		}
	}
	return append(steps, "# Put each new run's folder in the file, and ask again:", s.askAgain())
}

func (s *study) askAgain() string { return "mpibench advise --purchase " + shellescape.Quote(s.File) }

// oneLine keeps a user's text inside a shell comment.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
