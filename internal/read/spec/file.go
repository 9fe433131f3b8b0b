package spec

import (
	"errors"
	"fmt"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/internal/base/yamlfile"
	"github.com/mpibench/mpibench/results"
)

const (
	formatVersion = "1"
	maxFileBytes  = 1 << 20
)

// Load reads a file, and returns it in the form that a result saves. It refuses a file that Parse would,
// and one with a waiver for any other code than these.
func Load(path string, codes []string) (*results.Specification, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	file := &results.Specification{Name: path, Text: string(text)}
	if _, err := parse(file, codes); err != nil {
		return nil, err
	}
	return file, nil
}

// Parse reads a specification's text. It returns nil for nil. An error gives the file's name and the line.
func Parse(file *results.Specification) (*Spec, error) { return parse(file, nil) }

// parse takes any waiver's code if codes is nil, since a saved text may come from a later release.
func parse(file *results.Specification, codes []string) (*Spec, error) {
	if file == nil {
		return nil, nil
	}
	if len(file.Text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB, the limit for a specification", file.Name)
	}
	s, err := read([]byte(file.Text), codes)
	if at, ok := errors.AsType[yamlfile.LineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", file.Name, at.Line, at.Err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return s, nil
}
