package sys

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// ChildAttributes keep a child out of the terminal's process group, and have it signalled if this process dies.
// A launcher gets a session with no terminal to prompt on. A copy of this program stays in our session,
// since the scheduler groups by session, and yielding works only within a group.
func ChildAttributes(self bool) *syscall.SysProcAttr {
	if self {
		return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	}
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}

// SignalGroup signals what is left of a process group.
func SignalGroup(leader int, signal syscall.Signal) { _ = unix.Kill(-leader, signal) }

// TakeOverStdio moves stdin and stdout to files that children do not inherit, and whose Close interrupts
// a Read. From then on stdin is empty, and stdout goes to stderr.
func TakeOverStdio() (in io.ReadCloser, out io.WriteCloser, err error) {
	null, errNull := os.Open(os.DevNull)
	inFD, errIn := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 3)
	outFD, errOut := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	if err := errors.Join(errNull, errIn, errOut); err != nil {
		return nil, nil, err
	}
	defer null.Close()
	err = errors.Join(unix.SetNonblock(inFD, true), unix.SetNonblock(outFD, true),
		unix.Dup3(int(null.Fd()), 0, 0), unix.Dup3(2, 1, 0))
	return os.NewFile(uintptr(inFD), "stdin"), os.NewFile(uintptr(outFD), "stdout"), err
}

// Inheritable returns a blocking copy of a connection's descriptor, which children inherit.
func Inheritable(conn *net.TCPConn) (int, error) {
	file, err := conn.File()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	fd, err := unix.Dup(int(file.Fd()))
	return fd, errors.Join(err, unix.SetNonblock(fd, false))
}

// OpenPrivate opens a regular file only if it is this user's own, and nobody else can read or write it.
func OpenPrivate(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil || int(stat.Uid) != os.Geteuid() || stat.Mode != unix.S_IFREG|0o600 {
		file.Close()
		return nil, fs.ErrPermission
	}
	return file, nil
}

// Uname returns what uname -sm prints.
func Uname() (string, error) {
	var name unix.Utsname
	err := unix.Uname(&name)
	return "Linux " + unix.ByteSliceToString(name.Machine[:]), err
}
