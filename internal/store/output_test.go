package store

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// record writes its text, and then fails with the next of its errors, if any are left.
type record struct {
	text     string
	failures []error
}

func (r *record) Write(w io.Writer) error {
	if _, err := io.WriteString(w, r.text); err != nil || len(r.failures) == 0 {
		return err
	}
	err := r.failures[0]
	r.failures = r.failures[1:]
	return err
}

func noPages(Folder) error { return nil }
func noPrint() error       { return nil }

// begin returns an output that has claimed its folder, and the notes that it has given.
func begin(t *testing.T, path string) (*Output, *[]string) {
	t.Helper()
	notes := new([]string)
	out := New(path, func(note string) { *notes = append(*notes, note) })
	t.Cleanup(out.Close)
	if err := out.Begin(); err != nil {
		t.Fatal(err)
	}
	return out, notes
}

func savedText(folder string) string {
	text, _ := os.ReadFile(filepath.Join(folder, ResultFile))
	return string(text)
}

func TestAResultIsNeverOverwrittenOrHalfWritten(t *testing.T) {
	dir := t.TempDir()
	out, _ := begin(t, dir)
	if err := New(dir, nil).Begin(); !errors.Is(err, errInUse) {
		t.Errorf("claiming a folder in use gave %v", err)
	}
	out.Checkpoint(&record{text: "kept"})
	printed := false
	err := out.Finish(&record{"torn", []error{io.ErrShortWrite}}, noPages, func() error {
		printed = true
		return nil
	})
	if !errors.Is(err, io.ErrShortWrite) || !printed {
		t.Errorf("a failed save gave %v, and printed is %v", err, printed)
	}
	out.Close()
	if err := New(dir, nil).Begin(); !errors.Is(err, errTaken) {
		t.Errorf("claiming it again gave %v", err)
	}
	if files, _ := os.ReadDir(dir); savedText(dir) != "kept" || len(files) != 1 {
		t.Errorf("the folder holds %v, and the result is %q", files, savedText(dir))
	}
}

func TestAResultThatAppearsAfterBeginIsKept(t *testing.T) {
	dir := t.TempDir()
	out, _ := begin(t, dir)
	if err := Folder(dir).Write(ResultFile, (&record{text: "theirs"}).Write); err != nil {
		t.Fatal(err)
	}
	if err := out.Finish(&record{text: "ours"}, noPages, noPrint); !errors.Is(err, errTaken) || savedText(dir) != "theirs" {
		t.Errorf("got %v, and the result is %q", err, savedText(dir))
	}
}

func TestWhatADeadCommandLeavesBlocksNothing(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{ResultFile, lockFile} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	out, _ := begin(t, dir)
	if err := out.Finish(&record{text: "new"}, noPages, noPrint); err != nil || savedText(dir) != "new" {
		t.Errorf("got %v, and the result is %q", err, savedText(dir))
	}
}

func TestAFullDiskIsToldOnceAndTriedAgain(t *testing.T) {
	dir := t.TempDir()
	out, notes := begin(t, dir)
	result := &record{"whole", slices.Repeat([]error{syscall.ENOSPC}, 3)}
	for range 2 {
		out.nextCheckpoint = time.Time{}
		out.Checkpoint(result)
	}
	if len(*notes) != 1 || !strings.Contains((*notes)[0], "tried again") {
		t.Errorf("two failed checkpoints gave the notes %q", *notes)
	}
	if err := out.Finish(result, noPages, noPrint); err != nil || savedText(dir) != "whole" {
		t.Errorf("got %v, and the result is %q", err, savedText(dir))
	}
}

func TestFinishSavesBeforeItPrints(t *testing.T) {
	dir := t.TempDir()
	out, _ := begin(t, dir)
	var seen []string
	savePages := func(Folder) error {
		seen = append(seen, "pages after "+savedText(dir))
		return nil
	}
	err := out.Finish(&record{text: "result"}, savePages, func() error {
		seen = append(seen, "print after "+savedText(dir))
		return nil
	})
	if want := []string{"pages after result", "print after result"}; err != nil || !slices.Equal(seen, want) {
		t.Errorf("got %q and %v, want %q", seen, err, want)
	}
}

func TestUnusedFoldersAreRemovedOnlyIfNew(t *testing.T) {
	t.Chdir(t.TempDir())
	first, _ := begin(t, "")
	second, _ := begin(t, "")
	if first.Folder() == second.Folder() {
		t.Fatalf("both got %s", first.Folder())
	}
	first.Close()
	second.Close()
	existing, _ := begin(t, defaultParent)
	existing.Close()
	if left, err := os.ReadDir(defaultParent); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}
