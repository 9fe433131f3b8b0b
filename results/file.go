package results

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mpibench/mpibench/internal/base/resultpath"
)

const (
	formatVersion = 1
	maxFileBytes  = 2 << 30
)

var errTooLarge = errors.New("larger than 2 GiB, the limit for a result")

// Write writes the result as JSON, in the current format version.
func (r *Result) Write(w io.Writer) error {
	saved := *r
	saved.FormatVersion, saved.Pairs = formatVersion, nil
	var piece bytes.Buffer
	encoder := json.NewEncoder(&piece)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(&saved); err != nil {
		return err
	}
	// There can be millions of pairs, so they are encoded one at a time, as the last field.
	// A failed write is kept by the buffer, which Flush then reports.
	out := bufio.NewWriter(w)
	_, _ = out.Write(bytes.TrimSuffix(piece.Bytes(), []byte("}\n")))
	separator, end := `,"pairs":[`, "}\n"
	for pair := range r.AllPairs() {
		piece.Reset()
		piece.WriteString(separator)
		if err := encoder.Encode(pair); err != nil {
			return err
		}
		_, _ = out.Write(bytes.TrimSpace(piece.Bytes()))
		separator, end = ",", "]}\n"
	}
	_, _ = out.WriteString(end)
	return out.Flush()
}

// Load reads the result in an output folder, or a result file. It sets the result's Name and Location.
func Load(path string) (*Result, error) {
	name, err := resultpath.Find(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r.Name, r.Location = resultpath.Name(name), path
	return r, nil
}

// Read reads a result of this or any earlier format version.
func Read(from io.Reader) (*Result, error) {
	if file, ok := from.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
			return nil, errTooLarge
		}
	}
	text := transform.NewReader(from, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > maxFileBytes { // a pipe has no size to ask for
		return nil, errTooLarge
	}
	// The version is read first, since a later one may have changed any other field.
	var header struct {
		FormatVersion int  `json:"format_version"`
		Kind          Kind `json:"kind"`
	}
	if err := decode(data, &header); err != nil {
		return nil, err
	}
	switch {
	case header.FormatVersion < 1 || header.Kind == "":
		return nil, errors.New("not an mpibench result: it has no format_version or kind")
	case header.FormatVersion > formatVersion:
		return nil, fmt.Errorf("saved in format version %d, and this mpibench reads up to %d; use a newer mpibench",
			header.FormatVersion, formatVersion)
	case header.Kind == "profile":
		return nil, errors.New("this is an application's profile, not a result; give it to advise --profile")
	case !slices.Contains([]Kind{KindRun, KindImport, KindCheck, KindDoctor}, header.Kind):
		return nil, fmt.Errorf("this file is of kind %.40q, and holds no measurements; "+
			"give the results that it was made from", header.Kind)
	}
	r := new(Result)
	if err := decode(data, r); err != nil {
		return nil, err
	}
	r.correctStatistics()
	return r, r.validate()
}

func decode[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if strings.Contains(syntax.Error(), "unexpected end") {
			return fmt.Errorf("the result is cut off after %d bytes; copy the file again", len(data))
		}
		return fmt.Errorf("line %d: not valid JSON: %w", line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: not an mpibench result: %q cannot hold a JSON %s",
			line(wrong.Offset), wrong.Field, wrong.Value)
	}
	return err
}

// validate refuses what no run can have written, so that readers need not guard against it.
func (r *Result) validate() error {
	for i, p := range r.Points {
		bad := p.Probe == "" || p.Unit == "" || min(p.Size, p.Ranks, p.Hosts, p.Messages) < 0
		for _, s := range p.Samples {
			bad = bad || s.Iterations < 0 || s.Elapsed < 0 || s.Reported < 0
		}
		if bad {
			return fmt.Errorf("point %d lacks its probe or unit, or holds a negative number; the file is damaged", i+1)
		}
		if p.lacksFigure() {
			return fmt.Errorf("point %d (%.40s at %d bytes) has the status ok, and a launch with no figure; "+
				"restore its null or missing numbers, or mark it skipped", i+1, p.Probe, p.Size)
		}
	}
	return nil
}

// lacksFigure reports whether a point claims a figure for which its samples do not hold the numbers.
func (p *Point) lacksFigure() bool {
	// A later release may add units, whose figures this one cannot work out.
	knownUnit := slices.Contains([]Unit{Microseconds, MBPerSecond, MessagesPerSecond}, p.Unit)
	return p.Status == StatusOK && knownUnit && len(p.Values()) < max(len(p.Samples), 1)
}
