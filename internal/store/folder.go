// Package store keeps a command's output folder, and holds the sequence by which every command saves its work.
package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// ResultFile is the name of the result within its folder.
const ResultFile = "result.json"

// Folder is the path of an output folder.
type Folder string

// Path returns the path of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// Make creates the folder and its parents, unless they exist.
func (f Folder) Make() error {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return f.unwritable(err)
	}
	return nil
}

func (f Folder) unwritable(err error) error {
	return fmt.Errorf("cannot write to %s: %w; give --out a folder that you can write to", f, err)
}

// Write replaces a file atomically. A reader sees the old contents or the new, even after a loss of power.
func (f Folder) Write(name string, write func(io.Writer) error) error {
	temporary := f.Path(fmt.Sprintf(".%s.%d", name, os.Getpid()))
	err := writeAndSync(temporary, write)
	if err == nil {
		err = os.Rename(temporary, f.Path(name))
	}
	if err != nil {
		_ = os.Remove(temporary)
		return fmt.Errorf("saving %s: %w", f.Path(name), err)
	}
	return nil
}

func writeAndSync(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	err = write(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// holdsResult reports whether the folder has a result file that is not empty.
func (f Folder) holdsResult() bool {
	info, err := os.Stat(f.Path(ResultFile))
	return err == nil && (info.Size() > 0 || !info.Mode().IsRegular())
}
