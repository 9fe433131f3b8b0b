package benchlog

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/results"
)

// hints is what job scripts and libraries print around the tables.
type hints struct {
	jobHints
	command command
	// justCommands is set while nothing but commands has followed the command.
	justCommands bool
	// continued holds the lines so far of a command that goes on after a backslash.
	continued string
	// traced holds the variables that a shell's trace set, on lines of their own.
	traced map[string]string
	// started holds the ranks that Intel MPI listed.
	started roster
	// gpu is set where perftest put its buffer on one, and gpuID says on which.
	gpu   bool
	gpuID string
	// ncclBlocking is set where nccl-tests waited for each call to end.
	ncclBlocking bool
	// firstHosts are those of ranks 0 and 1, where they were printed as NetPIPE does.
	firstHosts [2]string
	export     export
}

// jobHints hold for all tables that follow. The other hints hold for the next table only.
type jobHints struct {
	job      placement
	exported map[string]string
	mpi      *results.MPI
	pair     hostPair
}

var (
	intelRank    = lazy(`^MPI startup\(\): +(\d+) +\d+ +(\S+)`)
	intelVersion = lazy(`^MPI startup\(\): (Intel\(R\) MPI Library), Version (.+?) +Build`)
	jobCount     = lazy(`^== (Nodes|Processes) = (\d+)$`)
	startTime    = lazy(`^Start time: (\d{10})$`)
	gpuBuffer    = lazy(`^(?:allocated .*GPU buffer|cuMemAlloc|` +
		`Picking device No\. (\d+)|Using ROCm Device with ID: (\d+))`)
	shellLine  = lazy(`^(?:\++|\S*\$) (export |unset )?([A-Z]\w+(?:=\S+)?(?: [A-Z]\w+(?:=\S+)?)*)$`)
	moduleLine = lazy(`^(?:\++|\S*\$) module (load|add|swap|switch|unload|rm|purge)\b(.*)`)
	mpiModule  = lazy(`(?i)^[\w.+/-]*(?:mpi(?:[^l]|$)|mvapich|hpcx)`)
)

// readHints takes what it can from a line that is not a row.
func (s *source) readHints(l line) {
	h, text := &s.hints, l.text
	if start, goesOn := strings.CutSuffix(text, `\`); goesOn && len(h.continued) < maxLineBytes {
		h.continued += start + " "
		return
	}
	text, h.continued = h.continued+text, ""
	if e, isExport := exportIn(text); isExport {
		h.export = e
		return
	}
	commands := commandsIn(text)
	for _, c := range commands {
		h.readCommand(c)
	}
	h.justCommands = len(commands) > 0
	if m := shellLine().FindStringSubmatch(text); m != nil {
		h.readVariables(m[1], strings.Fields(m[2]))
	} else if m := moduleLine().FindStringSubmatch(text); m != nil {
		h.readModules(m[1], strings.Fields(m[2]))
	} else if m := gpuBuffer().FindStringSubmatch(text); m != nil {
		h.gpu, h.gpuID = true, cmp.Or(m[1], m[2], h.gpuID)
	} else if m := intelRank().FindStringSubmatch(text); m != nil {
		if m[1] == "0" {
			h.started = roster{}
		}
		h.started.add(m[2], max(rankCount(m[1])+1-h.started.ranks, 0))
	} else if m := intelVersion().FindStringSubmatch(text); m != nil {
		h.mpi = &results.MPI{Library: m[1], Version: m[2]}
	} else if m := jobCount().FindStringSubmatch(text); m != nil && m[1] == "Nodes" {
		h.job.hosts = rankCount(m[2])
	} else if m != nil {
		h.job.ranks = rankCount(m[2])
	} else if m := startTime().FindStringSubmatch(text); m != nil {
		s.dateFromEpoch(m[1])
	}
	h.ncclBlocking = h.ncclBlocking || strings.Contains(text, "Blocking Enabled")
	if !strings.Contains(text, " ") && strings.HasSuffix(l.label, "0:") {
		h.firstHosts[0] = text
	} else if !strings.Contains(text, " ") && strings.HasSuffix(l.label, "1:") {
		h.firstHosts[1] = text
	}
	if len(commands) == 0 && containsAny(text, "nodes", "hosts", "->") {
		h.pair.notice(text)
	}
}

// readCommand makes a command the one that the next table is from.
func (h *hints) readCommand(c command) {
	old := h.command
	hasOptions := slices.ContainsFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	differs := c.placement != old.placement || !maps.Equal(c.settings, old.settings)
	switch same := c.program == old.program; {
	case same && !c.launched && !hasOptions && len(c.settings) == 0: // a mere mention
		return
	case same && h.justCommands && old.launched && differs:
		c = command{program: c.program, launched: true} // a listing of a script: either may have printed the table
	}
	h.command, h.justCommands = c, true
	h.started, h.firstHosts = roster{}, [2]string{}
}

// readVariables takes the words of a shell's line that exports, unsets or merely sets variables.
func (h *hints) readVariables(verb string, words []string) {
	const most = 64
	into := &h.traced
	if verb != "" {
		into = &h.exported
	}
	if *into == nil {
		*into = map[string]string{}
	}
	if verb == "unset " {
		for _, name := range words {
			delete(h.exported, name)
			delete(h.traced, name)
		}
	} else if len(*into) < most {
		maps.Copy(*into, settingsIn(words))
	}
}

// readModules follows which module of an MPI library a shell's line leaves loaded.
func (h *hints) readModules(verb string, modules []string) {
	const condition = "MPI module"
	modules = slices.DeleteFunc(modules, func(name string) bool { return !mpiModule().MatchString(name) })
	switch {
	case verb == "purge", len(modules) > 0 && (verb == "unload" || verb == "rm"):
		delete(h.exported, condition)
	case len(modules) > 0:
		if verb == "swap" || verb == "switch" {
			modules = modules[len(modules)-1:]
		}
		if h.exported == nil {
			h.exported = map[string]string{}
		}
		h.exported[condition] = strings.Join(modules, " ")
	}
}

// take returns the hints for a table that begins, and forgets those that were for it alone.
// The command is left out unless its program can have printed the table.
func (h *hints) take(canPrint func(program string) bool) hints {
	taken := *h
	if !canPrint(taken.command.program) {
		taken.command = command{}
	}
	*h = hints{jobHints: h.jobHints}
	return taken
}

// beginsWith tests for the programs of one tool.
func beginsWith(prefix string) func(string) bool {
	return func(program string) bool { return strings.HasPrefix(program, prefix) }
}

// placement returns the counts from the source that is nearest to the table.
func (h hints) placement() placement {
	switch {
	case h.started.ranks > 0:
		return h.started.placement()
	case h.command.placement != placement{}:
		return h.command.placement
	}
	return h.job
}

// newTable begins a table, under the conditions that the lines before it gave.
func (h hints) newTable(header line) table {
	t := table{header: header, hinted: h.placement(), mpi: h.mpi, conditions: map[string]string{}}
	for _, settings := range []map[string]string{h.exported, h.traced, h.command.settings} {
		for name, value := range settings {
			t.note(name, value)
		}
	}
	if h.mpi != nil {
		t.note("MPI library", h.mpi.Library+" "+h.mpi.Version)
	}
	t.note("label", header.labelName())
	return t
}

// programInFileName returns the benchmark that the file is named after, if any.
func (s *source) programInFileName() string {
	if m := programInName().FindStringSubmatch(strings.ToLower(filepath.Base(s.file))); m != nil {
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

func (im *Importer) dateFromEpoch(seconds string) {
	if n, ok := count(seconds); ok && n > 0 && len(seconds) <= 10 {
		im.date(time.Unix(int64(n), 0))
	}
}
