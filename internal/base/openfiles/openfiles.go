// Package openfiles explains "too many open files" with the need, the limit and the remedy.
package openfiles

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// spare is what a process keeps open besides those that are counted.
const spare = 32

const remedy = "raise it with ulimit -n, or where jobs are started"

// Exhausted reports whether an error is a lack of file descriptors in this process.
func Exhausted(err error) bool { return errors.Is(err, syscall.EMFILE) }

// Shortage returns the error for a process that has run out, where what names the users of so many files.
func Shortage(what string, files int) error {
	return fmt.Errorf("%w: about %d are needed for %s, and the limit is %d; %s",
		syscall.EMFILE, files+spare, what, limit(), remedy)
}

// Explain adds the limit and the remedy to an error that tells of too many open files and gives neither.
// It reads the text, since the error may have come from another process.
func Explain(err error) error {
	if err == nil || !strings.Contains(err.Error(), syscall.EMFILE.Error()) || strings.Contains(err.Error(), remedy) {
		return err
	}
	return fmt.Errorf("%w; the limit on this host is %d, so %s", err, limit(), remedy)
}
