package benchlog

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/results"
)

// hints is what job scripts and libraries print around the tables.
type hints struct {
	// next holds for the next table only, and job for all that follow.
	next, job placement
	// program is the last benchmark that a line named.
	program string
	gpu     bool
	// ncclRank names the rank whose time nccl-tests printed in place of the mean.
	ncclRank string
	// ncclBlocking is set where nccl-tests waited for each call to end.
	ncclBlocking bool
	mpi          *results.MPI
	pair         hostPair
}

// placement counts ranks and hosts. Zero is unknown.
type placement struct {
	ranks, hosts int
	names        map[string]bool
}

// place records where one rank ran. Rank 0 begins a new list.
func (p *placement) place(rank int, host string) {
	if rank == 0 || p.names == nil {
		*p = placement{names: map[string]bool{}}
	}
	p.names[host] = true
	p.ranks, p.hosts = max(p.ranks, rank+1), len(p.names)
}

var (
	programName  = lazy(`(?:^|[^a-z])(osu_[a-z_]*[a-z]|ib_(?:send|write|read|atomic)_(?:bw|lat)|[a-z][a-z_]*_perf)`)
	intelRank    = lazy(`^MPI startup\(\): +(\d+) +\d+ +(\S+)`)
	intelVersion = lazy(`^MPI startup\(\): (Intel\(R\) MPI Library), Version (.+?) +Build`)
	jobCount     = lazy(`^== (Nodes|Processes) = (\d+)$`)
	launcherRank = lazy(`(?:mpirun|mpiexec|srun)\b.*? (?:--?np |-n ?|--ntasks[= ])(\d+) `)
	ncclAverage  = lazy(`_perf\b.* (?:-a ?|--average[= ])([023])\b`)
	startTime    = lazy(`^Start time: (\d{10})$`)
)

// readHints takes what it can from a line that is not a row.
func (s *source) readHints(l line) {
	h, text := &s.hints, l.text
	has := func(parts ...string) bool { return containsAny(text, parts...) }
	if has("osu_", "ib_", "_perf") {
		if m := programName().FindStringSubmatch(text); m != nil {
			h.program = m[1]
		}
	}
	if m := ncclAverage().FindStringSubmatch(text); m != nil {
		h.ncclRank = map[string]string{"0": "rank 0", "2": "fastest rank", "3": "slowest rank"}[m[1]]
	}
	h.ncclBlocking = h.ncclBlocking || strings.HasPrefix(text, "# Blocking Enabled")
	if has("--use_cuda", "--use_rocm", "allocated GPU buffer") {
		h.gpu = true
	}
	if m := intelRank().FindStringSubmatch(text); m != nil {
		h.next.place(rankCount(m[1]), m[2])
	} else if m := intelVersion().FindStringSubmatch(text); m != nil {
		h.mpi = &results.MPI{Library: m[1], Version: m[2]}
	} else if m := jobCount().FindStringSubmatch(text); m != nil && m[1] == "Nodes" {
		h.job.hosts = rankCount(m[2])
	} else if m != nil {
		h.job.ranks = rankCount(m[2])
	} else if m := startTime().FindStringSubmatch(text); m != nil {
		seconds, _ := count(m[1])
		s.date(time.Unix(int64(seconds), 0))
	}
	if has("mpirun", "mpiexec", "srun") {
		if m := launcherRank().FindStringSubmatch(text); m != nil {
			h.next = placement{ranks: rankCount(m[1])}
		}
	}
	if has("nodes", "hosts", "-host", "-H ", "-w ", "nodelist", "->") {
		h.pair.notice(text)
	}
}

// take returns the hints for a table that begins, and forgets those that were for it alone.
func (h *hints) take() hints {
	taken := *h
	if taken.next.ranks == 0 {
		taken.next = h.job
	}
	*h = hints{job: h.job, mpi: h.mpi, pair: h.pair}
	return taken
}

// programInFileName returns the benchmark that the file is named after, if any.
func (s *source) programInFileName() string {
	if m := programName().FindStringSubmatch(strings.ToLower(filepath.Base(s.file))); m != nil {
		return m[1]
	}
	return ""
}

// date keeps the earliest time that a file gives.
func (im *Importer) date(t time.Time) {
	if im.result.Started.IsZero() || t.Before(im.result.Started) {
		im.result.Started = t.UTC()
	}
}

// warns reports whether a library or a tool complains in this line, which may look like a prefix and a row.
func (l line) warns() bool {
	return (l.label != "" || !l.numeric()) &&
		containsAny(l.raw, "WARN", "ERROR", "Warning", "Error", "error:", "Conflicting CPU frequency")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
