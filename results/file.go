package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	formatVersion = 1
	maxFileBytes  = 2 << 30
)

// Write writes the result as JSON, in the current format version.
func (r *Result) Write(w io.Writer) error {
	saved := *r
	saved.FormatVersion = formatVersion
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(&saved)
}

// Read reads a result of this or any earlier format version.
func Read(from io.Reader) (*Result, error) {
	text := transform.NewReader(from, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, errors.New("larger than 2 GiB, the limit for a result")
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
		return nil, fmt.Errorf("this file is of kind %.40q, and holds no measurements; give the results that it was made from", header.Kind)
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
		if syntax.Offset >= int64(len(bytes.TrimSpace(data))) {
			return fmt.Errorf("the result is cut off after %d bytes; copy the file again", len(data))
		}
		return fmt.Errorf("line %d: not valid JSON: %w", line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: not an mpibench result: %q cannot hold a JSON %s", line(wrong.Offset), wrong.Field, wrong.Value)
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
	}
	return nil
}
