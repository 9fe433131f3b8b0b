// Package read loads results from the paths that users give: saved ones, and other tools' output.
// The packages below it each read one kind of file.
package read

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mpibench/mpibench/internal/base/resultpath"
	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/internal/read/benchlog"
	"github.com/mpibench/mpibench/results"
)

// Result reads an output folder, a result file or another tool's output, and names the result after it.
func Result(path string) (*results.Result, error) {
	file, err := resultpath.Find(path)
	if err != nil {
		return nil, err
	}
	var unsaved error
	if strings.EqualFold(filepath.Ext(file), ".json") {
		result, err := results.Load(path)
		if err == nil {
			return result, nil
		}
		unsaved = err // other tools write JSON too
	}
	result, err := readText(file, unsaved)
	if err != nil {
		return nil, err
	}
	result.Name, result.Location = resultpath.Name(file), path
	return result, nil
}

// Results reads several results. If two would have the same name, each is named by its path.
func Results(paths ...string) ([]*results.Result, error) {
	var all []*results.Result
	names := map[string]bool{}
	for _, path := range paths {
		result, err := Result(path)
		if err != nil {
			return nil, err
		}
		all = append(all, result)
		names[result.Name] = true
	}
	if len(names) < len(all) {
		for _, result := range all {
			result.Name = filepath.Clean(result.Location)
		}
	}
	return all, nil
}

// readText reads a file whose name does not say what it holds, such as a log or a pipe.
// unsaved says why it is no saved result, if that has been tried.
func readText(file string, unsaved error) (*results.Result, error) {
	text, err := textfile.Read(file, benchlog.MaxFileBytes)
	if err != nil {
		return nil, cmp.Or(unsaved, err)
	}
	logs := benchlog.New(benchlog.Options{})
	err = logs.Import(context.Background(), file, string(text))
	if err == nil {
		return logs.Result(), logs.Err()
	}
	if errors.Is(err, benchlog.ErrUnrecognised) && unsaved != nil {
		return nil, unsaved
	}
	// A log may begin with a line of JSON, so the tables were looked for first.
	if !errors.Is(err, benchlog.ErrUnrecognised) || !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, err
	}
	result, err := results.Read(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return result, nil
}

// Respecify makes results be judged against a specification in place of their own. With nil it does nothing.
func Respecify(rs []*results.Result, specification *results.Specification) error {
	for _, r := range rs {
		if specification != nil && r.Doctor == nil {
			return fmt.Errorf("--spec judges a result of check or doctor, and %s is of kind %s", r.Name, r.Kind)
		}
		r.Specification = cmp.Or(specification, r.Specification)
	}
	return nil
}
