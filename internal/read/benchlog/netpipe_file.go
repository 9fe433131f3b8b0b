package benchlog

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

var assumedPingPong = reason{info, "import-assumed",
	"NetPIPE's file does not say how it ran, and is taken for a ping-pong",
	"For a run that streamed or sent both ways, import what it printed on the screen."}

// readNetPIPEFile reads np.out, and reports whether the text is such a file. That has no title and no header,
// so it is known by its first row: the rate follows from the size and the time.
func (s *source) readNetPIPEFile(ctx context.Context, text string) bool {
	var runs []netpipeRun
	var skipped skips
	for l := range lines(ctx, text) {
		if !l.numeric() {
			continue
		}
		f, fits := netpipeFileRow(l)
		columns := len(l.fields())
		switch {
		case runs == nil && !fits:
			return false
		case !fits && l.unterminated:
			skipped.add(cutRow, l)
			continue
		case !fits || runs != nil && runs[0].bestTrial != (columns == 3):
			skipped.add(unreadableRow, l)
			continue
		}
		if n := len(runs) - 1; n < 0 || f.size <= runs[n].rows[len(runs[n].rows)-1].size { // files were joined
			runs = append(runs, netpipeRun{common: hints{}.newTable(l), bestTrial: columns == 3})
		}
		runs[len(runs)-1].rows = append(runs[len(runs)-1].rows, f)
	}
	if runs == nil {
		return false
	}
	s.skips.drop(strayRow)
	s.skips = append(s.skips, skipped...)
	for _, run := range runs {
		s.skips.add(assumedPingPong, run.common.header)
		s.keepNetPIPE(run)
	}
	return true
}

// netpipeFileRow reads a row, and reports whether it is one that NetPIPE can have written.
// Version 3 has bytes, 2^20 bits a second, and seconds. Version 5 has bytes, the mean, least and most Gbit/s,
// and microseconds.
func netpipeFileRow(l line) (netpipeFigure, bool) {
	fields := l.fields()
	if len(fields) != 3 && len(fields) != 5 {
		return netpipeFigure{}, false
	}
	rateField, timeField := fields[1], fields[len(fields)-1]
	size, sizeOK := count(fields[0])
	rate, rateOK := number(rateField)
	time, timeOK := number(timeField)
	rateUnit, timeUnit, enough := 1000.0/8, 1.0, decimals(rateField) == 3 && decimals(timeField) == 2
	if len(fields) == 3 {
		rateUnit, timeUnit = mebibyte/8, 1e6
		enough = decimals(timeField) == 8 || decimals(timeField) == 6 && !l.unterminated
	}
	f := netpipeFigure{line: l, size: size, mbPerS: rate * rateUnit, microseconds: time * timeUnit}
	if !sizeOK || !rateOK || !timeOK || !enough || size == 0 {
		return f, false
	}
	// The product of rate and time is the size, or for several pairs a multiple, but for the rounding of both.
	rateError, timeError := math.Pow10(-decimals(rateField))*rateUnit, math.Pow10(-decimals(timeField))*timeUnit
	least, most := (f.mbPerS-rateError)*(f.microseconds-timeError), (f.mbPerS+rateError)*(f.microseconds+timeError)
	pairs := 1.0
	if len(fields) == 5 {
		pairs = max(math.Ceil(least/float64(size)), 1)
	}
	return f, least <= pairs*float64(size) && pairs*float64(size) <= most
}

var namesMPI = lazy(`(?:^|[^a-z]|np|open)mpi`)

// netpipePath returns what carried a run, as far as its output, its command or the file's name tells.
func netpipePath(run netpipeRun, file string) results.Path {
	name := strings.ToLower(cmp.Or(run.program, filepath.Base(file)))
	switch {
	case run.common.Path != "":
		return run.common.Path
	case namesMPI().MatchString(name):
		return results.PathMPI
	case strings.Contains(name, "nptcp") || slices.Contains(run.modes, overTCP):
		return results.PathTCP
	}
	return "netpipe"
}
