// Package benchlog turns other tools' output, as people save it, into a result.
//
// A figure takes the name of one of our probes only where it has that probe's definition.
// Any other keeps its tool's name, or differs in its series' Statistic or Memory.
package benchlog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/results"
)

// MaxFileBytes is the largest file that should be given to Import.
const MaxFileBytes = 512 << 20

// MaxRanks is the largest rank count that is believed.
const MaxRanks = 1<<22 - 1

// ErrUnrecognised marks text that holds no table of a known tool.
var ErrUnrecognised = errors.New("holds no table from OSU, IMB, perftest or nccl-tests, and no all-pairs CSV")

// formats lists the tools whose tables may follow each other in one log.
var formats = []format{
	{startsOSU, newOSU},
	{startsIMB, newIMB},
	{startsPerftest, newPerftest},
	{startsNCCL, newNCCL},
}

type format struct {
	// starts reports whether only this tool can have printed a line.
	starts func(text string) bool
	open   func(*source) parser
}

// parser reads the lines that one process printed, and hands each table to its source.
type parser interface {
	read(line)
	flush()
}

// Options supply what a file does not say.
type Options struct {
	// Path replaces the tool's own: mpi for OSU and IMB, rdma for perftest, nccl for nccl-tests.
	Path results.Path
	// Ranks is for tables that give no rank count.
	Ranks int
}

// Importer gathers files into one result. Tables of the same test become its repeats.
type Importer struct {
	options  Options
	result   results.Result
	points   map[pointKey]int
	variants map[curveKey]variant
	launches map[string]int
	// pairs come from logs, and matrix from all-pairs files. matrixHosts holds each host's index in it.
	pairs       []results.Pair
	matrix      results.Matrix
	matrixHosts map[string]int32
	// lastUnnamed holds the rows of the last perftest table that named no connection.
	lastUnnamed string
}

// New returns an importer that holds nothing yet.
func New(options Options) *Importer {
	return &Importer{
		options:     options,
		result:      results.Result{Kind: results.KindImport, Complete: true, Tool: version.Tool()},
		points:      map[pointKey]int{},
		variants:    map[curveKey]variant{},
		launches:    map[string]int{},
		matrix:      results.Matrix{Path: options.Path},
		matrixHosts: map[string]int32{},
	}
}

// Import adds one file's text, which textfile has cleaned. Errors name the file.
func (im *Importer) Import(ctx context.Context, file, text string) error {
	s := &source{Importer: im, file: file}
	err := s.readLog(ctx, text)
	if err == nil && s.tables == 0 {
		err = s.readMatrix(ctx, text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	im.result.Warnings = append(im.result.Warnings, s.skips.findings(file)...)
	return nil
}

// Result returns all that was imported. The importer must not be used afterwards.
func (im *Importer) Result() *results.Result {
	im.separateTools()
	im.finishPairs()
	return &im.result
}

// Err says why every table was skipped, or is nil once some file has given a figure.
func (im *Importer) Err() error {
	if len(im.result.Points)+len(im.pairs)+len(im.matrix.Cells) > 0 {
		return nil
	}
	messages := []string{"found no figure that can be read"}
	for _, w := range im.result.Warnings {
		messages = append(messages, w.Message)
	}
	return errors.New(strings.Join(messages, "\n"))
}

// source is one file while it is read.
type source struct {
	*Importer
	file   string
	hints  hints
	skips  skips
	tables int
}

// readLog keeps a parser for each label that a launcher put on lines, since labelled lines interleave.
func (s *source) readLog(ctx context.Context, text string) error {
	type stream struct {
		format int
		parser parser
	}
	var streams []stream
	index := map[string]int{}
	for l := range lines(ctx, text) {
		if l.warns() {
			s.skips.add(loggedWarning, line{number: l.number, text: l.raw})
			continue
		}
		i, open := index[l.label]
		if !l.numeric() {
			s.readHints(l)
			f := formatOf(l.text)
			switch {
			case f >= 0 && !open:
				i, open = len(streams), true
				index[l.label] = i
				streams = append(streams, stream{f, formats[f].open(s)})
			case f >= 0 && f != streams[i].format:
				streams[i].parser.flush()
				streams[i] = stream{f, formats[f].open(s)}
			}
		}
		if open {
			streams[i].parser.read(l)
		}
	}
	for _, stream := range streams {
		stream.parser.flush()
	}
	return ctx.Err()
}

func formatOf(text string) int {
	for i, f := range formats {
		if f.starts(text) {
			return i
		}
	}
	return -1
}
