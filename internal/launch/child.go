//go:build linux

package launch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// command is a program to run as a child.
type command struct {
	path string // where it differs from argv[0]
	argv []string
	env  []string // added to ours
	omit []string // names of our variables that it must not see
	// label goes before each line of its stderr. Until release, labelled lines are only kept.
	label string
	// grace is how long it has to end by itself once its work is over.
	grace time.Duration
	// worker is set for our own binary, which has nothing to tidy when we die.
	worker bool
	// collective is set for srun and mpirun, whose pipes are not a process's stream.
	collective bool
	// ranks gives the rank of each of the launcher's tasks, where it numbers them in an order of its own.
	ranks []int
	// guarded is set for srun, which keeps a process beside it that ends its job if it is killed.
	guarded bool
}

func (c command) name() string { return filepath.Base(c.argv[0]) }

func (c command) environment() []string {
	return append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(c.omit, name)
	}), c.env...)
}

// child is a running program. As a stream, it is that program's stdin and stdout.
type child struct {
	command
	stdin, stdout *os.File
	output        *bufio.Reader
	stderr        *stderrLog
	pid           int

	ended  chan struct{}
	status error // set before ended is closed
}

// spawn starts a command away from the terminal's process group, so that Ctrl-C reaches only us
// and we can save before it ends. The kernel signals it if we die.
func spawn(spec command, stderr io.Writer) (*child, error) {
	c := &child{command: spec, stderr: &stderrLog{to: stderr, label: spec.label, held: spec.label != ""}, ended: make(chan struct{})}
	cmd := exec.Command(spec.argv[0], spec.argv[1:]...)
	if spec.path != "" {
		cmd.Path, cmd.Err = spec.path, nil
	}
	cmd.Env, cmd.Stderr = spec.environment(), c.stderr
	cmd.WaitDelay = time.Second // an ssh ControlMaster keeps stderr open
	// A launcher gets a session with no terminal to prompt on. A worker stays in ours, since the
	// scheduler groups by session, and yielding works only within a group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	if spec.worker {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	}
	input, stdin, errIn := os.Pipe()
	stdout, output, errOut := os.Pipe()
	defer input.Close()
	defer output.Close()
	cmd.Stdin, cmd.Stdout = input, output
	c.stdin, c.stdout, c.output = stdin, stdout, bufio.NewReader(stdout)
	err := errors.Join(errIn, errOut)
	if err == nil {
		started := make(chan error)
		go c.run(cmd, started)
		err = <-started
	}
	if err != nil {
		c.Close()
		if errors.Is(err, syscall.EMFILE) {
			err = fmt.Errorf("%w; each host needs 4, so raise ulimit -n", syscall.EMFILE)
		}
		return nil, err
	}
	return c, nil
}

// run keeps its thread, because the parent-death signal is sent when that thread ends.
func (c *child) run(cmd *exec.Cmd, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		started <- err
		return
	}
	c.pid = cmd.Process.Pid
	started <- nil
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		c.status = err
	}
	c.stderr.flush()
	close(c.ended)
}

// exitLag is how long a program may take from closing its stdout to having ended.
const exitLag = 2 * time.Second

// Read gives io.EOF only for a program that ended well. For any other, it says how it ended.
func (c *child) Read(p []byte) (int, error) {
	n, err := c.output.Read(p)
	if errors.Is(err, io.EOF) && c.endsWithin(exitLag) && c.status != nil {
		err = c.failure()
	}
	return n, err
}

func (c *child) Write(p []byte) (int, error) { return c.stdin.Write(p) }

func (c *child) Close() error { return errors.Join(c.stdin.Close(), c.stdout.Close()) }

// failure describes a program that ended too soon, in its own last words if it had any.
func (c *child) failure() error {
	how := "ended"
	if c.endsWithin(exitLag) && c.status != nil {
		how = fmt.Sprintf("ended (%v)", c.status)
	}
	return fmt.Errorf("%s %s%s", c.name(), how, c.stderr.lastWords())
}

func (c *child) endsWithin(limit time.Duration) bool {
	select {
	case <-c.ended:
		return true
	case <-time.After(limit):
		return false
	}
}

func (c *child) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}
