package workload

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// callTotal is a rank's calls to one function, or some of them. Seconds is zero where their time is not known.
type callTotal struct {
	name           string
	count, seconds float64
}

// unsizedCalls gathers the functions that moved data of unknown size, and how much of the run they may have taken.
type unsizedCalls struct {
	names map[string]bool
	share float64
}

const (
	// Unsized calls that take less than this share of the run cannot move a verdict.
	negligibleUnsized = 0.005
	// Each is charged a slow network's latency too, since the run may have had a fast one.
	unsizedLatency = 50e-6
)

// add takes in one rank: all of its calls, and the names of those that were not sized.
func (u *unsizedCalls) add(r Rank, calls []callTotal, names []string) {
	if len(names) == 0 {
		return
	}
	if u.names == nil {
		u.names = map[string]bool{}
	}
	for _, name := range names {
		u.names[name] = true
	}
	deferred := slices.ContainsFunc(names, endsInAWait)
	var count, own, waits float64
	for _, call := range calls {
		switch {
		case slices.Contains(names, call.name):
			count, own = count+call.count, own+call.seconds
		case deferred && startsOrWaits(call.name):
			waits += call.seconds
		}
	}
	taken := own + waits
	if own == 0 {
		taken = r.MPI.Seconds()
	}
	u.share = max(u.share, (taken+count*unsizedLatency)/(r.Compute+r.MPI).Seconds())
}

// endsInAWait is true of a function whose data moves after it has returned.
func endsInAWait(call string) bool {
	name := bareName(call)
	return strings.HasPrefix(name, "i") || strings.HasSuffix(name, "_init") || startsOrWaits(call) ||
		slices.Contains([]string{"put", "get", "accumulate", "get_accumulate"}, strings.TrimPrefix(name, "r"))
}

func startsOrWaits(call string) bool {
	return slices.ContainsFunc([]string{"start", "wait", "test", "win_", "pready", "parrived"}, func(prefix string) bool {
		return strings.HasPrefix(bareName(call), prefix)
	})
}

// noteUnsized leaves only a ceiling if the unsized calls matter, and otherwise warns of them.
func (w *Workload) noteUnsized(u unsizedCalls) {
	names := strings.Join(slices.Sorted(maps.Keys(u.names)), ", ")
	switch {
	case names == "":
	case u.share >= negligibleUnsized:
		w.Unsized = fmt.Sprintf("it has no sizes for %s, which may take %.1f%% of the run", names, 100*min(u.share, 1))
	default:
		w.warn("unsized-calls", fmt.Sprintf("%s has no sizes for %s, so their time counts as waiting.", w.Source, names),
			fmt.Sprintf("They take under %g%% of the run.", 100*negligibleUnsized))
	}
}
