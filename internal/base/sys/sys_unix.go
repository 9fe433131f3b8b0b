//go:build unix

package sys

import (
	"errors"
	"os"
	"syscall"
	"time"
)

var epoch = time.Now()

// Now reads the monotonic clock alone, at half the cost of time.Now.
func Now() time.Duration { return time.Since(epoch) }

// WallClock returns the time of day, as finely as the system can tell it.
func WallClock() time.Time { return time.Now() }

// The errors of sockets and of Neighbour.Copy, which Windows numbers differently.
const (
	WouldBlock  = syscall.EAGAIN
	Interrupted = syscall.EINTR
	Broken      = syscall.EPIPE
	Reset       = syscall.ECONNRESET
	Refused     = syscall.ECONNREFUSED
	NoProcess   = syscall.ESRCH
)

// IsPortTaken reports whether binding failed only because of the port.
func IsPortTaken(err error) bool { return errors.Is(err, syscall.EADDRINUSE) }

// SelfPath runs this very build, even after its file was removed or replaced.
const SelfPath = "/proc/self/exe"

// InputPipe returns a pipe that a child reads. Our end takes deadlines.
func InputPipe() (theirs, ours *os.File, err error) { return os.Pipe() }

// OutputPipe returns a pipe that a child writes. Our end takes deadlines.
func OutputPipe() (ours, theirs *os.File, err error) { return os.Pipe() }

// Adopt makes a child that has just started die with this process, where ChildAttributes have not seen to that.
// If it cannot, it kills the child.
func Adopt(*os.Process) error { return nil }

// CreatePrivate makes a new file that only this user can open.
func CreatePrivate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Replace renames a file over another.
func Replace(from, to string) error { return os.Rename(from, to) }
