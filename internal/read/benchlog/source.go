package benchlog

import (
	"context"
	"fmt"
	"strings"
)

// formats lists the tools whose tables may follow each other in one log.
var formats = []format{
	{startsOSU, newOSU},
	{startsIMB, newIMB},
	{startsPerftest, newPerftest},
	{startsNCCL, newNCCL},
	{startsIperf, newIperf},
	{startsNetPIPE, newNetPIPE},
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

// source is one file while it is read.
type source struct {
	*Importer
	file   string
	hints  hints
	skips  skips
	tables int
	// pairsHeader is the first line that heads all-pairs CSV, if there is one.
	pairsHeader *matrix
	// iperfEvents is the test whose JSON is being read.
	iperfEvents *iperfEvents
}

// read takes all that the file holds: JSON documents, tools' tables, and pairs.
func (s *source) read(ctx context.Context, text string) error {
	text, err := s.readDocuments(ctx, text)
	if err != nil {
		return err
	}
	if err := s.readLog(ctx, text); err != nil {
		return err
	}
	switch {
	case s.pairsHeader != nil:
		return s.readMatrix(ctx, s.pairsHeader, text)
	case s.tables > 0 || s.readNetPIPEFile(ctx, text):
		return ctx.Err()
	case strings.HasPrefix(strings.ToLower(strings.TrimSpace(text[:min(len(text), 100)])), "probe,path,ranks,"):
		return errOwnCSV
	}
	return fmt.Errorf("%w; keep the tables' titles and headers, such as src,dst,lat(us),bandwidth(MB/s)",
		ErrUnrecognised)
}

func (s *source) readLog(ctx context.Context, text string) error {
	var cells sheet
	all := streams{source: s, byLabel: map[string]*stream{}}
	for l := range lines(ctx, text) {
		if l.warns() {
			s.skips.addLogged(l)
			continue
		}
		l, err := cells.read(l)
		if err != nil {
			return fmt.Errorf("line %d: %w", l.number, err)
		}
		if l.text == "" {
			continue
		}
		if !l.numeric() {
			s.readHints(l)
		}
		if s.pairsHeader == nil {
			s.pairsHeader = matrixHeadedBy(l)
		}
		all.read(l)
	}
	for _, stream := range all.inOrder {
		stream.flush()
	}
	return ctx.Err()
}

// streams keeps a parser for each label that a launcher put on lines, since labelled lines interleave.
type streams struct {
	source  *source
	byLabel map[string]*stream
	inOrder []*stream
}

type stream struct {
	parser
	format int
}

func (all *streams) read(l line) {
	own := all.byLabel[l.label]
	if f := formatOf(l); f >= 0 && own == nil {
		own = &stream{formats[f].open(all.source), f}
		all.byLabel[l.label], all.inOrder = own, append(all.inOrder, own)
	} else if f >= 0 && f != own.format {
		own.flush()
		*own = stream{formats[f].open(all.source), f}
	}
	switch unlabelled := all.byLabel[""]; {
	case own != nil:
		own.read(l)
	case l.label == "":
		all.source.stray(l)
	case unlabelled != nil: // what looked like a label is text among the tables, such as "Running:"
		unlabelled.read(line{number: l.number, text: ": " + l.text, raw: l.raw})
	}
}

// formatOf returns the index of the tool that printed a line, or -1.
func formatOf(l line) int {
	if l.numeric() && !strings.Contains(l.text, netpipeArrow) { // most lines are rows, and are spared the patterns
		return -1
	}
	for i, f := range formats {
		if f.starts(l.text) {
			return i
		}
	}
	return -1
}
