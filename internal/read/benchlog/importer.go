// Package benchlog turns other tools' output, as people save it, into a result.
//
// A figure takes the name of one of our probes only where it has that probe's definition.
// Any other keeps its tool's name, or differs in its series' Statistic or Memory.
// Tables are repeats of each other only where all that is known of their runs is the same.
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
var ErrUnrecognised = errors.New(
	"holds no table from OSU, IMB, perftest, nccl-tests, iperf3 or NetPIPE, and no all-pairs CSV")

// Options supply what a file does not say.
type Options struct {
	// Path replaces the tool's own, such as mpi for OSU and rdma for perftest.
	Path results.Path
	// Ranks is for tables that give no rank count. It overrides whatever the lines around them suggest.
	Ranks int
}

// Importer gathers files into one result.
type Importer struct {
	options Options
	result  results.Result
	// curves are in the order that they first appeared.
	curves     []*curve
	curveByKey map[curveKey]*curve
	launches   map[string]int
	warnings   skips
	// pairs come from logs, and matrix from all-pairs files. matrixHosts holds each host's index in it.
	pairs       []results.Pair
	matrix      results.Matrix
	matrixHosts map[string]int32
	// lastUnnamed holds the rows of the last perftest table that named no connection.
	lastUnnamed   string
	lastWasClient bool
	// perftestEnds holds the first table of each perftest launch, without its rows.
	perftestEnds map[string]table
	// iperfEnds holds the flows of which one end has been read: true for the server, false for the client.
	iperfEnds map[string]bool
}

// New returns an importer that holds nothing yet.
func New(options Options) *Importer {
	return &Importer{
		options:      options,
		result:       results.Result{Kind: results.KindImport, Complete: true, Tool: version.Tool()},
		curveByKey:   map[curveKey]*curve{},
		launches:     map[string]int{},
		matrix:       results.Matrix{Path: options.Path},
		matrixHosts:  map[string]int32{},
		perftestEnds: map[string]table{},
		iperfEnds:    map[string]bool{},
	}
}

// Import adds one file's text, which textfile has cleaned. Errors name the file.
func (im *Importer) Import(ctx context.Context, file, text string) error {
	s := &source{Importer: im, file: file}
	if err := s.read(ctx, text); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	im.warnings.merge(file, s.skips)
	return nil
}

// Result returns all that was imported. Only Err may be called afterwards.
func (im *Importer) Result() *results.Result {
	im.result.Warnings = im.warnings.findings()
	im.separateTools()
	im.nameVariants()
	im.finishPairs()
	return &im.result
}

// Err says why every table was skipped, or is nil once some file has given a figure.
func (im *Importer) Err() error {
	if len(im.result.Points)+len(im.pairs)+len(im.matrix.Cells) > 0 {
		return nil
	}
	messages := []string{"found no figure that can be read"}
	for _, w := range im.warnings.findings() {
		messages = append(messages, strings.TrimSpace(w.Message+" ("+w.Code+"). "+w.Advice))
	}
	return errors.New(strings.Join(messages, "\n"))
}
