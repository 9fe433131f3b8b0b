// Package store keeps a command's output folder, and holds the sequence by which every command saves its work.
package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mpibench/mpibench/internal/base/resultpath"
	"github.com/mpibench/mpibench/internal/base/sys"
)

// ResultFile is the name of the result within its folder.
const ResultFile = resultpath.File

// Folder is the path of an output folder.
type Folder string

// Path returns the path of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// Name is what reports call the result in the folder.
func (f Folder) Name() string { return resultpath.Name(f.Path(ResultFile)) }

// Make creates the folder and its parents, unless they exist.
func (f Folder) Make() error {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return f.unwritable(err)
	}
	return nil
}

// MakeForReportOf creates the folder for a report of the results at the given paths, unless the folder is empty text.
// It refuses one that holds a result, whose own report would be lost, unless the report is of that result alone
// and isJudgedAsSaved.
func (f Folder) MakeForReportOf(paths []string, isJudgedAsSaved bool) error {
	if f == "" {
		return nil
	}
	if held, err := os.Stat(f.Path(ResultFile)); err == nil {
		file, _ := resultpath.Find(paths[0])
		source, err := os.Stat(file)
		if err != nil || !os.SameFile(source, held) || len(paths) > 1 || !isJudgedAsSaved {
			return fmt.Errorf("%s holds a result, whose own report would be lost; give --out another folder", f)
		}
	}
	return f.Make()
}

func (f Folder) unwritable(err error) error {
	return fmt.Errorf("cannot write to %s: %w; give --out a folder that you can write to", f, err)
}

// Write replaces a file atomically. A reader sees the old contents or the new, even after a loss of power.
func (f Folder) Write(name string, write func(io.Writer) error) error {
	temporary := f.Path(fmt.Sprintf(".%s.%d", name, os.Getpid()))
	err := writeAndSync(temporary, write)
	if err == nil {
		err = sys.Replace(temporary, f.Path(name))
	}
	if err != nil {
		_ = os.Remove(temporary)
		return fmt.Errorf("saving %s: %w", f.Path(name), err)
	}
	return nil
}

// SaveAndShow ends a command that makes no result of its own, such as report. As in Output.Finish, printing
// comes last, and happens even if saving failed. An empty folder saves nothing.
func (f Folder) SaveAndShow(save func(Folder) error, show func() error, note func(string)) error {
	if f == "" {
		return show()
	}
	saveErr := save(f)
	if saveErr == nil {
		defer note("Saved in " + string(f))
	}
	return errors.Join(saveErr, show())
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
