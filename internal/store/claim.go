package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	defaultParent = "mpibench-results"
	// lockFile is locked while a command uses the folder. The system unlocks it however the command dies,
	// so one that is left behind blocks nothing.
	lockFile = ".mpibench.lock"
)

var (
	errTaken = errors.New("already holds a result, which is never overwritten; give --out another folder")
	errInUse = errors.New("is in use by another mpibench command; give --out another folder")
)

// claim is one command's sole use of a folder.
type claim struct {
	folder Folder
	lock   *flock.Flock
	// made is set if the folder did not exist before.
	made bool
}

// claimFolder takes a folder that holds no result, and shows that it can be written.
func claimFolder(folder Folder) (*claim, error) {
	if folder.holdsResult() {
		return nil, fmt.Errorf("%s %w", folder, errTaken)
	}
	_, missing := os.Stat(string(folder))
	if err := folder.Make(); err != nil {
		return nil, err
	}
	if err := os.WriteFile(folder.Path(lockFile), nil, 0o666); err != nil {
		return nil, folder.unwritable(err)
	}
	lock := flock.New(folder.Path(lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	// An error means that the file system has no locks, like Lustre mounted with noflock. The check
	// before the first save is then all that guards another command's result.
	if locked, err := lock.TryLock(); err == nil && !locked {
		return nil, fmt.Errorf("%s %w", folder, errInUse)
	}
	return &claim{folder: folder, lock: lock, made: missing != nil}, nil
}

// claimDatedFolder makes a new folder, named after the time.
func claimDatedFolder() (*claim, error) {
	if err := Folder(defaultParent).Make(); err != nil {
		return nil, err
	}
	dated := filepath.Join(defaultParent, time.Now().UTC().Format("2006-01-02T150405Z"))
	path := dated
	err := os.Mkdir(path, 0o777)
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		path = fmt.Sprintf("%s-%d", dated, n)
		err = os.Mkdir(path, 0o777)
	}
	if err != nil {
		return nil, Folder(path).unwritable(err)
	}
	c, err := claimFolder(Folder(path))
	if err != nil {
		return nil, err
	}
	c.made = true
	return c, nil
}

// release frees the folder, and removes it if the claim made it and it is still empty.
func (c *claim) release() {
	_ = c.lock.Unlock() // first, since neither Windows nor NFS removes a file that is open
	_ = os.Remove(c.folder.Path(lockFile))
	if c.made {
		_ = os.Remove(string(c.folder))
	}
}
