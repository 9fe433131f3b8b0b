//go:build linux

package launch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// meetVariable names a folder that every rank sees, where neither of the usual ones is.
const meetVariable = "MPIBENCH_MEET_DIR"

// fileBoard is a file that only this user can read. Rank 0 writes it in each folder that the ranks may share.
type fileBoard struct {
	folders []string
	name    string
	written []string
}

func newFileBoard(job string) (*fileBoard, error) {
	if job == "" {
		return nil, errors.New("the launcher gives the ranks no way to find each other; run mpibench with --hosts instead")
	}
	b := &fileBoard{name: fmt.Sprintf(".mpibench-meet-%.10x", sha256.Sum256([]byte(job)))}
	if folder := os.Getenv(meetVariable); folder != "" {
		b.folders = []string{folder}
		return b, nil
	}
	for _, find := range []func() (string, error){os.Getwd, os.UserHomeDir} {
		if folder, err := find(); err == nil && !slices.Contains(b.folders, folder) {
			b.folders = append(b.folders, folder)
		}
	}
	b.folders = append(b.folders, os.TempDir()) // enough for ranks on one host
	return b, nil
}

func (b *fileBoard) post(_ context.Context, word string) error {
	var err error
	for _, folder := range b.folders {
		path := filepath.Join(folder, b.name)
		if err = writePrivate(path, word); err == nil {
			b.written = append(b.written, path)
		}
	}
	if len(b.written) == 0 {
		return fmt.Errorf("the ranks meet through a file: %w; set %s to a folder that all can see", err, meetVariable)
	}
	return nil
}

// writePrivate makes the file appear whole, and never with wider permissions.
func writePrivate(path, text string) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path))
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

func (b *fileBoard) read(ctx context.Context) (string, error) {
	for wait := 10 * time.Millisecond; ; wait = min(2*wait, time.Second) {
		for _, folder := range b.folders {
			if word, found := readPrivate(folder, b.name); found {
				return word, nil
			}
		}
		if err := pause(ctx, wait); err != nil {
			return "", fmt.Errorf("rank 0's file is in none of %s: %w; set %s to a folder that all hosts share, or run mpibench with --hosts",
				strings.Join(b.folders, ", "), err, meetVariable)
		}
	}
}

// readPrivate ignores a file that another user could have written.
func readPrivate(folder, name string) (string, bool) {
	// Opening the folder makes NFS forget that the file was absent.
	if opened, err := os.Open(folder); err == nil {
		opened.Close()
	}
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	var stat syscall.Stat_t
	if syscall.Fstat(int(file.Fd()), &stat) != nil || int(stat.Uid) != os.Geteuid() || stat.Mode != syscall.S_IFREG|0o600 {
		return "", false
	}
	data, err := io.ReadAll(io.LimitReader(file, 1<<16))
	return string(data), err == nil
}

func (b *fileBoard) close() {
	for _, path := range b.written {
		os.Remove(path)
	}
}
