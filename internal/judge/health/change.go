package health

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// Change is one way in which hosts differ between two checks.
type Change struct {
	Hosts []string `json:"hosts"`
	// What is "sending", "receiving", "latency", "missing", "added", or the code of a fault.
	What  string `json:"what"`
	Worse bool   `json:"worse"`
	// Old and New are set for the first three, in Unit.
	Old     float64 `json:"old,omitempty"`
	New     float64 `json:"new,omitempty"`
	Unit    string  `json:"unit,omitempty"`
	Message string  `json:"message"`
}

// Changes says which hosts differ between two checks or imported matrices, the worse first.
// A host's figure is what it does with its better peers, so one bad host does not move the rest.
// The threshold is a share such as 0.05. Latency must also move by a quarter.
func Changes(before, after *results.Result, threshold float64) []Change {
	old, current := newMatrix(before), newMatrix(after)
	changes := slices.Concat(faultChanges(before, after), hostChanges(old, current))
	oldLevels, newLevels := old.levels(), current.levels()
	for h, name := range current.hosts {
		o, known := old.index[name]
		for i, what := range []string{"sending", "receiving", "latency"} {
			if !known || oldLevels[o][i] == 0 || newLevels[h][i] == 0 {
				continue
			}
			c := Change{Hosts: []string{name}, What: what, Old: oldLevels[o][i], New: newLevels[h][i], Unit: "Mbit/s"}
			ratio, least, from, to := c.New/c.Old, threshold, units.BitRate(c.Old), units.BitRate(c.New)
			if what == "latency" {
				ratio, least, c.Unit = current.latencyRatio(c.Old, c.New), max(threshold, 0.2), "us"
				from, to = units.Number(c.Old)+" us", units.Number(c.New)+" us"
			}
			if min(ratio, 1/ratio) < 1-least {
				c.Worse = ratio < 1
				c.Message = fmt.Sprintf("%s's %s went from %s to %s (%+.0f%%).", name, what, from, to, 100*(c.New/c.Old-1))
				changes = append(changes, c)
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return int(passes(b.Worse) - passes(a.Worse)) })
	return changes
}

// levels returns each host's sending, receiving and latency.
func (m *matrix) levels() [][3]float64 {
	sent, received := make([][]*path, len(m.hosts)), make([][]*path, len(m.hosts))
	for _, p := range m.paths {
		sent[p.from], received[p.to] = append(sent[p.from], p), append(received[p.to], p)
	}
	mbit, latency := func(p *path) float64 { return p.mbit }, func(p *path) float64 { return p.latency }
	levels := make([][3]float64, len(m.hosts))
	for h := range levels {
		levels[h] = [3]float64{
			quantile(figures(sent[h], mbit), 0.75), quantile(figures(received[h], mbit), 0.75),
			quantile(figures(slices.Concat(sent[h], received[h]), latency), 0.25),
		}
	}
	return levels
}

func hostChanges(old, current *matrix) []Change {
	var changes []Change
	only := func(in, notIn *matrix, what, message string) {
		if hosts := in.where(func(h int) bool { _, known := notIn.index[in.hosts[h]]; return !known }); hosts != nil {
			changes = append(changes, Change{Hosts: in.names(hosts), What: what, Message: fmt.Sprintf(message, in.list(hosts))})
		}
	}
	only(old, current, "missing", "Only the old result has %s.")
	only(current, old, "added", "Only the new result has %s.")
	return changes
}

// faultChanges lists the faults that only one of two results has.
func faultChanges(before, after *results.Result) []Change {
	faults := func(r *results.Result) []results.Finding {
		return slices.DeleteFunc(Judge(r).Findings, func(f results.Finding) bool {
			return f.Severity != results.SeverityFail && f.Code != Oversubscribed
		})
	}
	var changes []Change
	only := func(in, notIn []results.Finding, worse bool, prefix string) {
		key := func(f results.Finding) string { return fmt.Sprint(f.Code, slices.Sorted(slices.Values(f.Hosts))) }
		others := map[string]bool{}
		for _, f := range notIn {
			others[key(f)] = true
		}
		for _, f := range in {
			if !others[key(f)] {
				changes = append(changes, Change{Hosts: f.Hosts, What: f.Code, Worse: worse, Message: prefix + f.Message})
			}
		}
	}
	old, current := faults(before), faults(after)
	only(current, old, true, "New: ")
	only(old, current, false, "No longer seen: ")
	return changes
}
