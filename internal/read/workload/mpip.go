package workload

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
)

// allTasks is the rank of mpiP's rows of totals.
const allTasks = "*"

// mpipReport holds an mpiP report's rows, by the rank that they name.
type mpipReport struct {
	command []string
	hosts   map[string]string
	tasks   []string
	times   map[string][2]float64
	// sites holds each rank's calls, by call site.
	sites map[string]map[string]reportedCall
	ended bool
}

func readMpiP(source string, data []byte) (*Workload, error) {
	m := mpipReport{hosts: map[string]string{}, times: map[string][2]float64{}}
	m.sites = map[string]map[string]reportedCall{}
	section, number := "", 0
	for line := range strings.Lines(string(data)) {
		number++
		if title, starts := strings.CutPrefix(strings.TrimSpace(line), "@---"); starts {
			section = strings.TrimSpace(title)
			if strings.HasPrefix(section, "Task Time Statistics") {
				return nil, errors.New("this is mpiP's concise report, which lacks each task's calls; run mpiP without -c")
			}
			if strings.HasPrefix(section, "MPI Time") && len(m.tasks) > 0 {
				return nil, fmt.Errorf("line %d: a second job's report begins here; save each in a file of its own", number)
			}
			m.ended = m.ended || strings.HasPrefix(section, "End of Report")
		} else if !m.read(section, line) {
			return nil, fmt.Errorf("line %d: cannot read this row of mpiP's table; use the report as mpiP wrote it", number)
		}
	}
	if len(m.tasks) == 0 {
		return nil, errors.New("the mpiP report has no table of each task's MPI time; run mpiP without -c")
	}
	w := &Workload{Source: source + " (mpiP)", Origin: Imported, Timed: true, Ranks: len(m.tasks)}
	if len(m.command) > 0 {
		w.Name = path.Base(m.command[0])
	}
	if !m.ended {
		w.warn("report-cut-off", w.Source+" ends early, so some of the traffic may be missing.", "Use the whole report.")
	}
	// If rows were removed from the report, its total still covers every rank.
	var listed float64
	for _, task := range m.tasks {
		listed += m.times[task][0]
	}
	ranks := math.Round(m.times[allTasks][0] / listed * float64(w.Ranks))
	if ranks > 1.02*float64(w.Ranks) && ranks < 1e8 {
		w.Ranks = int(ranks)
		w.warn("ranks-inferred", "The job is taken to have had "+units.Count(w.Ranks, "rank")+
			", from their total run time.", "")
	}
	if len(m.hosts) >= w.Ranks {
		w.Nodes = len(slices.Compact(slices.Sorted(maps.Values(m.hosts))))
	}
	return w, w.setMembers(m.ranks(w.Ranks))
}

// read takes in one line, and is false for a row that is damaged.
func (m *mpipReport) read(section, line string) bool {
	f := strings.Fields(line)
	in := func(title string) bool { return strings.HasPrefix(section, title) }
	isRank := func(i int) bool {
		if i >= len(f) {
			return false
		}
		_, err := strconv.Atoi(f[i])
		return err == nil || f[i] == allTasks
	}
	switch name, value, _ := strings.Cut(line, ":"); {
	case section == "" && strings.Contains(name, "Command"):
		m.command = strings.Fields(value)
	case section == "" && strings.Contains(name, "MPI Task Assignment") && len(strings.Fields(value)) == 2:
		m.hosts[f[len(f)-2]] = f[len(f)-1]
	case in("MPI Time") && isRank(0):
		v, ok := columns(f, 4, 1, 2)
		if _, seen := m.times[f[0]]; !seen && f[0] != allTasks {
			m.tasks = append(m.tasks, f[0])
		}
		m.times[f[0]] = v
		return ok
	case in("Aggregate Sent Message Size") && isRank(1): // Call Site Count Total Avrg Sent%
		v, ok := columns(f, 6, 2, 4)
		m.addCall(allTasks, f[1], reportedCall{name: f[0], count: v[0], bytes: v[1], sized: true})
		return ok
	case in("Callsite Time statistics (all") && isRank(2): // Name Site Rank Count Max Mean Min App% MPI%
		v, ok := columns(f, 9, 3, 5)
		m.addCall(f[2], f[1], reportedCall{name: f[0], count: v[0], seconds: v[0] * v[1] / 1e3})
		return ok
	case in("Callsite Message Sent statistics (all") && isRank(2): // Name Site Rank Count Max Mean Min Sum
		v, ok := columns(f, 8, 3, 5)
		m.addCall(f[2], f[1], reportedCall{name: f[0], count: v[0], bytes: v[1], sized: true})
		return ok
	}
	return true
}

// columns reads two numbers from a row of so many fields.
func columns(fields []string, width, first, second int) ([2]float64, bool) {
	if len(fields) < width {
		return [2]float64{}, false
	}
	a, okA := amount(fields[first])
	b, okB := amount(fields[second])
	return [2]float64{a, b}, okA && okB
}

func (m *mpipReport) addCall(task, site string, call reportedCall) {
	if m.sites[task] == nil {
		m.sites[task] = map[string]reportedCall{}
	}
	known := m.sites[task][site]
	call.name, call.seconds = "MPI_"+call.name, max(call.seconds, known.seconds)
	if known.sized && !call.sized {
		known.seconds = call.seconds
		call = known
	}
	m.sites[task][site] = call
}

// ranks gives each task its own calls where the report has them all, and otherwise the mean.
func (m *mpipReport) ranks(all int) []reported {
	var ranks []reported
	for _, task := range m.tasks {
		r := reported{host: m.hosts[task], wall: m.times[task][0], mpi: m.times[task][1]}
		sites, sharers := m.sites[task], 1.0
		if len(m.tasks) < all || len(m.sites) < 2 {
			sites, sharers = m.sites[allTasks], float64(all)
		}
		for _, site := range slices.Sorted(maps.Keys(sites)) {
			call := sites[site]
			call.count /= sharers
			call.seconds /= sharers
			r.calls = append(r.calls, call)
		}
		ranks = append(ranks, r)
	}
	return ranks
}
