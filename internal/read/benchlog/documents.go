package benchlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// document is one JSON object in a file.
type document struct {
	text string
	// line is the one that it begins on.
	line int
}

// jsonFormat is a tool that writes JSON, known by a member that only its documents have.
type jsonFormat struct {
	tool   string
	marker pattern
	read   func(*source, document) error
}

var jsonFormats = []jsonFormat{
	{"iperf3", lazy(`"(?:intervals|test_start)"\s*:|"event"\s*:\s*"(?:start|interval|end|error)"`),
		(*source).readIperfJSON},
	{"nccl-tests", lazy(`"(?:nccl_version|out_of_place)"\s*:`), (*source).readNCCLJSON},
	{"perftest", lazy(`"test_info"\s*:`), func(s *source, d document) error { s.readPerftestJSON(d); return nil }},
}

// unquotedPerftest matches what perftest wrote in place of JSON before it quoted the names.
var unquotedPerftest = lazy(`^\{\s*test_info: \{[^{}]*\},\s*results: \{[^{}]*\},?\s*\}`)

// readDocuments reads the JSON objects that begin a line or follow each other, and returns the text around
// those of known tools. That keeps its line numbers.
func (s *source) readDocuments(ctx context.Context, text string) (string, error) {
	var rest strings.Builder
	copied, lastEnd, counted, lineNumber := 0, 0, 0, 1
	for at := 0; ctx.Err() == nil; {
		i := strings.IndexByte(text[at:], '{')
		if i < 0 {
			break
		}
		start := at + i
		if before := strings.TrimRight(text[lastEnd:start], " \t[,"); before != "" && !strings.HasSuffix(before, "\n") {
			at = start + 1
			continue
		}
		lineNumber, counted = lineNumber+strings.Count(text[counted:start], "\n"), start
		length, known, err := s.readDocument(text[start:], lineNumber)
		if err != nil {
			return "", err
		}
		at, lastEnd = start+length, start+length
		if known {
			rest.WriteString(text[copied:start] + strings.Repeat("\n", strings.Count(text[start:at], "\n")))
			copied = at
		}
	}
	s.flushIperfEvents()
	if copied == 0 {
		return text, ctx.Err()
	}
	return rest.String() + text[copied:], ctx.Err()
}

// readDocument reads the object that text begins with. It returns how far that goes, or how far it is valid.
func (s *source) readDocument(text string, lineNumber int) (length int, known bool, err error) {
	if old := unquotedPerftest().FindString(text[:min(len(text), maxLineBytes)]); old != "" {
		s.readPerftestJSON(document{old, lineNumber})
		return len(old), true, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	invalid := decoder.Decode(&struct{}{})
	length = int(decoder.InputOffset())
	if syntax, ok := errors.AsType[*json.SyntaxError](invalid); ok {
		length = min(max(int(syntax.Offset)-1, 1), len(text))
	} else if invalid != nil {
		length = len(text)
	}
	d := document{text[:length], lineNumber}
	for _, f := range jsonFormats {
		switch {
		case !f.marker().MatchString(d.text[:min(length, 1<<20)]):
			continue
		case invalid != nil:
			return 0, false, fmt.Errorf("line %d: the JSON of %s is cut off or damaged: %w; copy the file again",
				lineNumber+strings.Count(d.text, "\n"), f.tool, invalid)
		}
		if err := f.read(s, d); err != nil {
			return 0, false, fmt.Errorf("line %d: this is not JSON as %s writes it: %w", lineNumber, f.tool, err)
		}
		return length, true, nil
	}
	if invalid != nil && strings.Contains(text[:min(len(text), 20)], "test_info:") {
		return 0, false, fmt.Errorf("line %d: the JSON of perftest is cut off or damaged; copy the file again",
			lineNumber)
	}
	return length, false, nil
}

// jsonFigure is 0 where the member is no usable number, such as "nan".
type jsonFigure float64

func (f *jsonFigure) UnmarshalJSON(text []byte) error {
	if v, ok := number(strings.Trim(string(text), `"`)); ok {
		*f = jsonFigure(v)
	}
	return nil
}

// size returns the figure as a count of bytes or elements.
func (f jsonFigure) size() int { return int(min(f, 1<<40)) }
