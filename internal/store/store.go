// Package store keeps a command's output folder.
package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ResultFile is the name of the result within its folder.
const ResultFile = "result.json"

const defaultParent = "mpibench-results"

// Folder is the path of an output folder.
type Folder string

// Create claims a folder that holds no result, and shows that it can be written.
// With no path it makes a new dated folder. Call Release if nothing gets saved.
func Create(path string) (Folder, error) {
	if path != "" {
		return Folder(path), Folder(path).claim()
	}
	dated := filepath.Join(defaultParent, time.Now().UTC().Format("2006-01-02T150405Z"))
	folder := Folder(dated)
	for n := 2; ; n++ {
		if err := folder.claim(); !errors.Is(err, errTaken) {
			return folder, err
		}
		folder = Folder(fmt.Sprintf("%s-%d", dated, n))
	}
}

var errTaken = errors.New("already holds a result, which is never overwritten; give --out another folder")

// claim creates an empty result file, so that two commands cannot both take the folder.
func (f Folder) claim() error {
	err := os.MkdirAll(string(f), 0o777)
	if err == nil {
		var file *os.File
		if file, err = os.OpenFile(f.Path(ResultFile), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666); err == nil {
			return file.Close()
		}
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s %w", f, errTaken)
		}
	}
	return fmt.Errorf("cannot write to %s: %w; give --out a folder that you can write to", f, err)
}

// Release gives up a folder in which no result was saved. It leaves a saved one alone.
func (f Folder) Release() {
	if info, err := os.Stat(f.Path(ResultFile)); err == nil && info.Size() == 0 {
		_ = os.Remove(f.Path(ResultFile))
		_ = os.Remove(string(f)) // fails, as it should, if the user has files there
	}
}

// Path returns the path of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// Write replaces a file atomically: a reader sees the old contents or the new, never a part.
func (f Folder) Write(name string, write func(io.Writer) error) error {
	temporary := f.Path(fmt.Sprintf(".%s.%d", name, os.Getpid()))
	file, err := os.Create(temporary)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	if err = errors.Join(write(buffered), buffered.Flush(), file.Close()); err == nil {
		err = os.Rename(temporary, f.Path(name))
	}
	if err != nil {
		_ = os.Remove(temporary)
		return fmt.Errorf("saving %s: %w", f.Path(name), err)
	}
	return nil
}
