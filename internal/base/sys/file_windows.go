package sys

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// Replace renames a file over another. Windows refuses that while either is open, as a virus scanner or an indexer
// has a new file for a moment, so it tries again for a while.
func Replace(from, to string) error {
	const patience, pause = 2 * time.Second, 20 * time.Millisecond
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		err := os.Rename(from, to)
		isHeld := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !isHeld || time.Now().After(deadline) {
			return err
		}
	}
}
