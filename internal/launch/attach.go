//go:build linux

package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Attach returns a started process's stream to its starter. The process must exit when that ends.
// From here on, stdin is empty and stdout goes to stderr. A launcher's variables and descriptors stay.
func Attach(ctx context.Context) (io.ReadWriteCloser, error) {
	// Through /proc/self/exe or a staged copy, ps would show another name.
	_ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(os.Args[0])), 0)
	if staged := takeVariable(stagedVariable); staged != "" {
		_ = os.Remove(staged) // now, so that no way of dying leaves it behind
	}
	if invitation := takeVariable(invitationVariable); invitation != "" {
		return awaitStarter(ctx, invitation)
	}
	if summons := takeVariable(callBackVariable); summons != "" {
		return callBack(ctx, summons)
	}
	in, errIn := takeOver(0)
	out, errOut := takeOver(1)
	null, errNull := os.Open(os.DevNull)
	if err := errors.Join(errIn, errOut, errNull); err != nil {
		return nil, fmt.Errorf("taking over stdin and stdout: %w", err)
	}
	defer null.Close()
	if err := errors.Join(unix.Dup3(int(null.Fd()), 0, 0), unix.Dup3(2, 1, 0), say(out, sayReady)); err != nil {
		return nil, err
	}
	return pipes{in, out}, nil
}

// takeVariable reads a variable, and keeps it from this process's children.
func takeVariable(name string) string {
	defer os.Unsetenv(name)
	return os.Getenv(name)
}

// takeOver copies a descriptor to one that children do not inherit, and whose Close interrupts a Read.
func takeOver(fd uintptr) (*os.File, error) {
	private, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(private, true); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(private), "the starter's stream"), nil
}

type pipes struct{ in, out *os.File }

func (p pipes) Read(b []byte) (int, error)  { return p.in.Read(b) }
func (p pipes) Write(b []byte) (int, error) { return p.out.Write(b) }
func (p pipes) Close() error                { return errors.Join(p.in.Close(), p.out.Close()) }
