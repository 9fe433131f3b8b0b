package profile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/timeline"
	"github.com/mpibench/mpibench/internal/read/profile"
	"github.com/mpibench/mpibench/results"
)

// start and end are the two files that shim/spool.h writes for each rank, in MPI_Init and in MPI_Finalize.
type start struct {
	Rank, Size             int
	Started                int64
	Host, Program, Library string
	// stem is the path of the rank's files, without their suffix.
	stem string
}

type end struct {
	Wall, CPU, Queued time.Duration
	CPUs              []int
	Rounds            int64
	Threads           int
	Ports             []portCounter
	// Groups holds members as runs of first, step and count.
	Groups map[int][][3]int
	Calls  []call
	Bins   []bin
}

type call struct {
	profile.Call
	Number  int
	Unsized bool
}

type bin struct {
	Call         string
	Group, Peer  int
	Count, Bytes int64
}

// allMembers is the peer of a collective.
const allMembers = -2

func spooled(spool, suffix string) []string {
	paths, _ := filepath.Glob(filepath.Join(spool, "*"+suffix)) // the folder's name holds no pattern
	return paths
}

func readSpooled[T any](path string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// refusedLibrary names the program's library, if the shim was built for another.
func refusedLibrary(spool string) string {
	for _, path := range spooled(spool, ".refused") {
		if library, err := os.ReadFile(path); err == nil {
			return string(library)
		}
	}
	return ""
}

// gather fills in the ranks, and says whether the profile is complete. It returns the ranks' tracks if they
// are wanted, and every rank left one.
func gather(p *profile.Profile, spool string, withTracks bool) ([]timeline.Track, error) {
	jobs, err := readJobs(spool)
	if err != nil {
		return nil, err
	}
	if len(jobs) == 0 {
		p.StopReason = "no rank left a profile. " +
			"The command must start a dynamically linked MPI program that calls MPI_Init, " + requirements
		return nil, nil
	}
	job := slices.MaxFunc(jobs, func(a, b []*start) int { return cmp.Compare(rankSeconds(a), rankSeconds(b)) })
	if len(jobs) > 1 {
		p.Warnings = append(p.Warnings, results.Finding{
			Severity: results.SeverityWarn, Code: "several-jobs", Hosts: []string{},
			Message: fmt.Sprintf("The command ran %d MPI jobs, and this profile holds only the largest.", len(jobs)),
			Advice:  "Put 'mpibench profile' in front of each launcher whose job matters.",
		})
	}
	p.WorldSize = len(job)
	totals := newTotals(job)
	var unseen, unfinished []int
	var tracks []timeline.Track
	counters := map[string][]portCounter{}
	for number, s := range job {
		if s == nil {
			unseen = append(unseen, number)
			continue
		}
		if p.Program == "" {
			p.Program, p.Library = s.Program, strings.Join(strings.Fields(s.Library), " ")
		}
		e, err := readSpooled[end](s.stem + ".end")
		if err == nil && withTracks {
			var track timeline.Track
			track, err = readTrack(s, e)
			tracks = append(tracks, track)
		}
		if err != nil {
			unfinished = append(unfinished, number)
			continue
		}
		p.Ranks, counters[s.Host] = append(p.Ranks, totals.add(s, e)), e.Ports
	}
	p.Networks = networksOf(p.Ranks, counters)
	for i := range p.Ranks {
		p.Ranks[i].Received = totals.received[p.Ranks[i].Rank].sorted()
	}
	p.StopReason = stopReason(unseen, unfinished, p.WorldSize, p.ExitStatus)
	p.Complete = p.StopReason == ""
	if len(p.Ranks) < p.WorldSize {
		return nil, nil
	}
	return tracks, nil
}

const requirements = "every host must see the --out folder at the same path, " +
	"and the launcher must pass LD_PRELOAD to the ranks"

func stopReason(unseen, unfinished []int, size, status int) string {
	var reasons []string
	if len(unseen) > 0 {
		reasons = append(reasons, fmt.Sprintf("%s of %d left no profile: %s", rankList(unseen), size, requirements))
	}
	if len(unfinished) > 0 {
		reasons = append(reasons, fmt.Sprintf(
			"%s of %d left no profile, having ended before MPI_Finalize or failed to write it", rankList(unfinished), size))
	}
	if status != 0 {
		reasons = append(reasons, fmt.Sprintf("the command exited with status %d", status))
	}
	return strings.Join(reasons, "; ")
}

func rankList(ranks []int) string {
	const shown = 8
	var numbers []string
	for _, rank := range ranks[:min(len(ranks), shown)] {
		numbers = append(numbers, strconv.Itoa(rank))
	}
	list := strings.Join(numbers, ", ")
	switch {
	case len(ranks) == 1:
		return "rank " + list
	case len(ranks) > shown:
		return units.Count(len(ranks), "rank") + " (" + list + " and more)"
	}
	return "ranks " + list
}

// readJobs sorts the ranks into jobs, each indexed by rank, since a script may run several in turn.
func readJobs(spool string) ([][]*start, error) {
	var starts []*start
	for _, path := range spooled(spool, ".start") {
		s, err := readSpooled[start](path)
		if err != nil || s.Rank < 0 || s.Rank >= s.Size {
			return nil, fmt.Errorf("a rank's file is damaged: %s", path)
		}
		s.stem = strings.TrimSuffix(path, ".start")
		starts = append(starts, &s)
	}
	slices.SortFunc(starts, func(a, b *start) int { return cmp.Compare(a.Started, b.Started) })
	var jobs [][]*start
	for _, s := range starts {
		i := slices.IndexFunc(jobs, func(job []*start) bool { return len(job) == s.Size && job[s.Rank] == nil })
		if i < 0 {
			i, jobs = len(jobs), append(jobs, make([]*start, s.Size))
		}
		jobs[i][s.Rank] = s
	}
	return jobs, nil
}

// rankSeconds measures a job's size. A job that did not end outweighs all others, so that it is reported.
func rankSeconds(job []*start) float64 {
	first := job[slices.IndexFunc(job, func(s *start) bool { return s != nil })]
	e, err := readSpooled[end](first.stem + ".end")
	if err != nil {
		e.Wall = 1 << 62
	}
	return e.Wall.Seconds() * float64(len(job))
}
