package store

import (
	"errors"
	"io"
	"os"
	"testing"
	"time"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func TestAResultIsNeverOverwrittenOrHalfWritten(t *testing.T) {
	folder, err := Create(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	saver := NewSaver(folder, text("kept"))
	if err := saver.SaveEvery(time.Hour); err != nil {
		t.Fatal(err)
	}
	saver.write = func(w io.Writer) error { return errors.Join(text("torn")(w), io.ErrShortWrite) }
	if err := saver.SaveEvery(time.Hour); err != nil {
		t.Errorf("it saved again at once: %v", err)
	}
	if err := saver.Save(); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("a failed write gave %v", err)
	}
	if _, err := Create(string(folder)); !errors.Is(err, errTaken) {
		t.Errorf("claiming it again gave %v", err)
	}
	folder.Release()
	saved, _ := os.ReadFile(folder.Path(ResultFile))
	if files, _ := os.ReadDir(string(folder)); string(saved) != "kept" || len(files) != 1 {
		t.Errorf("the folder holds %v, and the result is %q", files, saved)
	}
}

func TestDatedFoldersDifferAndLeaveNothingWhenUnused(t *testing.T) {
	t.Chdir(t.TempDir())
	first, err1 := Create("")
	second, err2 := Create("")
	if err := errors.Join(err1, err2); err != nil || first == second {
		t.Fatalf("got %s, %s, %v", first, second, err)
	}
	first.Release()
	second.Release()
	if left, _ := os.ReadDir(defaultParent); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
