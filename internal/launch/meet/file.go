package meet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// FolderVariable names a folder that every rank sees, where neither of the usual ones is.
const FolderVariable = "MPIBENCH_MEET_DIR"

// FileBoard is a file that only this user can read. Rank 0 writes it in each folder that the ranks may share.
type FileBoard struct {
	Folders []string
	Name    string
	written []string
}

// NewFileBoard returns the board of the job with this name.
func NewFileBoard(job string) (*FileBoard, error) {
	if job == "" {
		return nil, errors.New("the launcher gives the ranks no way to find each other; run mpibench with --hosts instead")
	}
	b := &FileBoard{Name: fmt.Sprintf(".mpibench-meet-%.10x", sha256.Sum256([]byte(job)))}
	if folder := os.Getenv(FolderVariable); folder != "" {
		b.Folders = []string{folder}
		return b, nil
	}
	for _, find := range []func() (string, error){os.Getwd, os.UserHomeDir} {
		if folder, err := find(); err == nil && !slices.Contains(b.Folders, folder) {
			b.Folders = append(b.Folders, folder)
		}
	}
	b.Folders = append(b.Folders, os.TempDir()) // enough for ranks on one host
	return b, nil
}

// Post writes the file.
func (b *FileBoard) Post(_ context.Context, word string) error {
	var err error
	for _, folder := range b.Folders {
		path := filepath.Join(folder, b.Name)
		err = writePrivate(path, word)
		if err == nil {
			b.written = append(b.written, path)
		}
	}
	if len(b.written) == 0 {
		return fmt.Errorf("the ranks meet through a file: %w; set %s to a folder that all can see", err, FolderVariable)
	}
	return nil
}

// writePrivate makes the file appear whole, and never with wider permissions.
func writePrivate(path, text string) error {
	file, err := sys.CreatePrivate(path + rand.Text())
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Read waits for the file.
func (b *FileBoard) Read(ctx context.Context) (string, error) {
	for wait := 10 * time.Millisecond; ; wait = min(2*wait, time.Second) {
		for _, folder := range b.Folders {
			if word, found := readPrivate(folder, b.Name); found {
				return word, nil
			}
		}
		if err := pause(ctx, wait); err != nil {
			return "", fmt.Errorf("rank 0's file is in none of %s: %w; set %s to a folder that all hosts share, "+
				"or run mpibench with --hosts", strings.Join(b.Folders, ", "), err, FolderVariable)
		}
	}
}

// readPrivate ignores a file that another user could have written.
func readPrivate(folder, name string) (string, bool) {
	// Opening the folder makes NFS forget that the file was absent.
	if opened, err := os.Open(folder); err == nil {
		opened.Close()
	}
	file, err := sys.OpenPrivate(filepath.Join(folder, name))
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 1<<16))
	return string(data), err == nil
}

// Close removes what Post wrote.
func (b *FileBoard) Close() {
	for _, path := range b.written {
		os.Remove(path)
	}
}
