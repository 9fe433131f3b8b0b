package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/internal/read/benchlog"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// errNoResult marks a folder without a result file, which may still hold folders of results.
var errNoResult = errors.New("holds no " + store.ResultFile)

// loadResult reads an output folder, a result file or another tool's output, and names the result after it.
func loadResult(path string) (*results.Result, error) {
	file := path
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; give a result's folder or file", path)
	} else if err != nil {
		return nil, err
	}
	if info.IsDir() {
		file = store.Folder(path).Path(store.ResultFile)
		if info, err = os.Stat(file); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s %w; give the folder that --out named", path, errNoResult)
		} else if err != nil {
			return nil, err
		}
	}
	if filepath.Base(file) == store.ResultFile && info.Mode().IsRegular() && info.Size() == 0 {
		return nil, fmt.Errorf("%s is empty: its run has saved nothing yet, or was killed before it could", file)
	}
	result, err := readAnyResult(file)
	if err != nil {
		return nil, err
	}
	result.Name, result.Location = resultName(file), path
	return result, nil
}

func readAnyResult(file string) (*results.Result, error) {
	if strings.EqualFold(filepath.Ext(file), ".json") {
		opened, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		return readSaved(file, opened)
	}
	text, err := textfile.Read(file, benchlog.MaxFileBytes)
	if err != nil {
		return nil, err
	}
	logs := benchlog.New(benchlog.Options{})
	err = logs.Import(context.Background(), file, string(text))
	// A log may begin with a line of JSON, so the tables are looked for first.
	if errors.Is(err, benchlog.ErrUnrecognised) && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return readSaved(file, bytes.NewReader(text))
	} else if err != nil {
		return nil, err
	}
	return logs.Result(), logs.Err()
}

func readSaved(file string, from io.Reader) (*results.Result, error) {
	result, err := results.Read(from)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return result, nil
}

// resultName is the name of a result file's folder, or of any other file.
func resultName(file string) string {
	if absolute, err := filepath.Abs(file); err == nil && filepath.Base(file) == store.ResultFile {
		file = filepath.Dir(absolute)
	}
	return filepath.Base(file)
}
