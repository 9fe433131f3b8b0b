package sys

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Supported says why this system cannot measure, or returns nil.
func Supported() error { return nil }

// usualSlack is how late Linux lets a thread's timers fire, unless it is told otherwise.
const usualSlack = 50 * time.Microsecond

// StartSelf starts a copy of this program, which must call Parent, and which dies with this process.
// It returns a socket to the copy and the memory that they share. The caller closes and unmaps those.
func StartSelf(self Self) (cmd *exec.Cmd, socket *os.File, shared []byte, err error) {
	fd, err := unix.MemfdCreate("mpibench", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("memfd_create: %w", err)
	}
	memory := os.NewFile(uintptr(fd), "shared memory")
	defer memory.Close()
	if err := memory.Truncate(int64(self.SharedBytes)); err != nil {
		return nil, nil, nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, nil, err
	}
	_ = unix.SetNonblock(pair[0], true) // so that closing it ends a read
	socket, theirs := os.NewFile(uintptr(pair[0]), "child"), os.NewFile(uintptr(pair[1]), "parent")
	defer theirs.Close()
	cmd = &exec.Cmd{
		Path: SelfPath, Args: append([]string{"mpibench"}, self.Args...), Env: self.Env,
		Stdin: theirs, Stdout: memory, Stderr: os.Stderr, ExtraFiles: self.Files,
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
	}
	shared, err = mapFile(fd, 0)
	if err == nil {
		err = startWithSlack(cmd, self.TimerSlack)
	}
	if err != nil {
		socket.Close()
		_ = Unmap(shared) // the first error is the cause
		return nil, nil, nil, err
	}
	return cmd, socket, shared, nil
}

// startWithSlack starts a process that inherits a timer slack from this thread.
func startWithSlack(cmd *exec.Cmd, slack time.Duration) error {
	if slack > 0 {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		setTimerSlack(slack)
		defer setTimerSlack(usualSlack)
	}
	return cmd.Start()
}

func setTimerSlack(slack time.Duration) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) // where it is refused, timers only stay punctual
}

// Parent returns the other ends of what StartSelf returned. From then on, stdout goes to stderr.
func Parent() (socket io.ReadWriter, shared []byte, err error) {
	setTimerSlack(usualSlack)
	_ = os.WriteFile("/proc/self/comm", []byte("mpibench"), 0) // or ps would say "exe"
	shared, err = mapFile(unix.Stdout, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.Stdin, shared, unix.Dup3(unix.Stderr, unix.Stdout, 0)
}

func mapFile(fd, flags int) ([]byte, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil, err
	}
	return unix.Mmap(fd, 0, int(stat.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|flags)
}

// Stopped reports whether a signal or a debugger holds a process.
func Stopped(p *os.Process) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Pid))
	state := bytes.ToUpper(stat[bytes.LastIndexByte(stat, ')')+1:])
	return bytes.HasPrefix(state, []byte(" T"))
}

// Ending completes a sentence about how a process ended.
func Ending(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return "was killed by " + unix.SignalName(status.Signal())
	}
	return fmt.Sprintf("exited with status %d", state.ExitCode())
}
