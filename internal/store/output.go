package store

import (
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"
)

const (
	checkpointInterval = time.Second
	// restsPerCheckpoint spaces out the checkpoints of a large result, so that they stay a small cost.
	restsPerCheckpoint = 30
	// fullDiskPatience is how long the last save waits for room on a full disk.
	fullDiskPatience = 10 * time.Second
)

// Record is what goes into the result file: a result, a profile or advice.
type Record interface{ Write(io.Writer) error }

// RecordFunc makes a Record of the function that writes it.
type RecordFunc func(io.Writer) error

func (f RecordFunc) Write(w io.Writer) error { return f(w) }

// Output is where one command saves its work. Every command takes the same steps:
//
//	out := store.New(path, note)
//	defer out.Close()
//	err := out.Begin()                     // before any slow work
//	out.Checkpoint(result)                 // as often as the result is whole
//	err = out.Finish(result, pages, print) // whether or not the work succeeded
//
// A nil Output saves nothing, and its Finish only prints.
type Output struct {
	path  string
	note  func(string)
	claim *claim

	saved, warned, announced bool
	nextCheckpoint           time.Time
}

// New returns the output for a folder, or for a new dated one if the path is empty. It touches no file.
// Messages for the user go to note.
func New(path string, note func(string)) *Output { return &Output{path: path, note: note} }

// Begin claims the folder, or says why it cannot be used. A second call does nothing.
func (o *Output) Begin() (err error) {
	switch {
	case o == nil || o.claim != nil:
	case o.path == "":
		o.claim, err = claimDatedFolder()
	default:
		o.claim, err = claimFolder(Folder(o.path))
	}
	return err
}

// Folder returns the folder that Begin claimed, or "" if there is none.
func (o *Output) Folder() Folder {
	if o == nil || o.claim == nil {
		return ""
	}
	return o.claim.folder
}

// Checkpoint saves work in progress, once a second at most. A failure does not stop the work:
// the user is told once, and a later call tries again.
func (o *Output) Checkpoint(record Record) {
	start := time.Now()
	if o == nil || start.Before(o.nextCheckpoint) {
		return
	}
	err := o.save(record)
	o.nextCheckpoint = time.Now().Add(max(checkpointInterval, restsPerCheckpoint*time.Since(start)))
	if err != nil && !o.warned {
		o.warned = true
		o.note(fmt.Sprintf("mpibench: %v. The work goes on, and saving will be tried again.", err))
	}
}

// Finish saves the record, then its pages and plots, and then prints. Printing comes last, since it can
// block or end the process, and it happens even if nothing could be saved.
func (o *Output) Finish(record Record, savePages func(Folder) error, show func() error) error {
	if o == nil {
		return show()
	}
	saveErr := o.whileDiskIsFull(func() error { return o.save(record) })
	if saveErr == nil {
		defer o.announce()
		saveErr = o.whileDiskIsFull(func() error { return savePages(o.Folder()) })
	}
	return errors.Join(saveErr, show())
}

// Announced says that the user has been told where the files are, so that Finish need not.
func (o *Output) Announced() { o.announced = true }

func (o *Output) announce() {
	if !o.announced {
		o.note("Saved in " + string(o.Folder()))
	}
}

// Close frees the folder. If Begin made it and nothing was saved, it is removed.
func (o *Output) Close() {
	if o != nil && o.claim != nil {
		o.claim.release()
		o.claim = nil
	}
}

func (o *Output) save(record Record) error {
	if err := o.Begin(); err != nil {
		return err
	}
	if !o.saved && o.Folder().holdsResult() {
		return fmt.Errorf("%s %w", o.Folder(), errTaken)
	}
	if err := o.Folder().Write(ResultFile, record.Write); err != nil {
		return err
	}
	o.saved = true
	return nil
}

// whileDiskIsFull repeats a save that fails for lack of room, for fullDiskPatience at most.
func (o *Output) whileDiskIsFull(save func() error) error {
	isFull := func(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
	err := save()
	if isFull(err) {
		o.note(fmt.Sprintf("mpibench: there is no room in %s; trying again for %v.", o.Folder(), fullDiskPatience))
	}
	for deadline := time.Now().Add(fullDiskPatience); isFull(err) && time.Now().Before(deadline); {
		time.Sleep(fullDiskPatience / 20)
		err = save()
	}
	return err
}
