// Package child runs a launcher or a shell as a child process: it starts it, talks to it, and stops it.
package child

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

	"github.com/mpibench/mpibench/internal/base/sys"
)

// Command is a program to run as a child.
type Command struct {
	Argv []string
	// Windows, for a remote shell that can reach a Windows host, runs cmd there where Argv runs sh.
	Windows []string
	// Env is added to our environment, and Omit names variables that are taken out of it.
	Env, Omit []string
	// Label goes before each line of its stderr. Labelled lines are shown only once the start has succeeded.
	Label string
	// Self runs this binary, whatever Argv[0] says.
	Self bool
	// Collective is set for a launcher of many processes, whose stdin and stdout are no process's stream.
	Collective bool
	// Guarded is set for a launcher, such as srun, with a helper process that ends its job if it is killed.
	Guarded bool
}

// Name is the program's name, for messages.
func (c Command) Name() string { return filepath.Base(c.Argv[0]) }

// Process is a running program. As a stream, it is that program's stdin and stdout.
type Process struct {
	Command
	*os.Process
	// Ended is closed once the program has ended.
	Ended chan struct{}

	status        error // set before Ended is closed
	stdin, stdout *os.File
	output        *bufio.Reader
	stderr        *stderrLog
}

// Start starts a command outside the terminal's process group, so that Ctrl-C reaches only us,
// and we can save before it ends. The kernel signals it if we die.
func Start(c Command, stderr io.Writer) (*Process, error) {
	p := &Process{Command: c, Ended: make(chan struct{})}
	p.stderr = &stderrLog{to: stderr, label: c.Label, held: c.Label != ""}
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	if c.Self {
		cmd.Path, cmd.Err = sys.SelfPath, nil
	}
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(c.Omit, name)
	}), c.Env...)
	cmd.SysProcAttr = sys.ChildAttributes(c.Self)
	cmd.WaitDelay = time.Second // an ssh ControlMaster keeps stderr open
	input, stdin, errIn := sys.InputPipe()
	stdout, output, errOut := sys.OutputPipe()
	defer input.Close()
	defer output.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, output, p.stderr
	p.stdin, p.stdout, p.output = stdin, stdout, bufio.NewReader(stdout)
	err := errors.Join(errIn, errOut)
	if err == nil {
		started := make(chan error)
		go p.run(cmd, started)
		err = <-started
	}
	if err != nil {
		p.Close()
		if errors.Is(err, syscall.EMFILE) {
			err = fmt.Errorf("%w; each host needs 4, so raise ulimit -n", syscall.EMFILE)
		}
		return nil, err
	}
	return p, nil
}

// run keeps its thread, because the parent-death signal is sent when that thread ends.
func (p *Process) run(cmd *exec.Cmd, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		started <- err
		return
	}
	p.Process = cmd.Process
	started <- sys.Adopt(cmd.Process)
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		p.status = err
	}
	p.stderr.flush()
	close(p.Ended)
}

// ExitLag is how long a program may take from closing its stream to having ended.
const ExitLag = 2 * time.Second

// Read gives io.EOF only for a program that ended well. For any other, it says how it ended.
func (p *Process) Read(b []byte) (int, error) {
	n, err := p.output.Read(b)
	if errors.Is(err, io.EOF) && p.EndsWithin(ExitLag) && p.status != nil {
		err = p.Failure()
	}
	return n, err
}

func (p *Process) Write(b []byte) (int, error) { return p.stdin.Write(b) }

// Close closes the stream, and does not wait.
func (p *Process) Close() error { return errors.Join(p.stdin.Close(), p.stdout.Close()) }

// Failure describes a program that ended too soon, and quotes the end of its stderr.
func (p *Process) Failure() error {
	how := "ended"
	if p.EndsWithin(ExitLag) && p.status != nil {
		how = fmt.Sprintf("ended (%v)", p.status)
	}
	return fmt.Errorf("%s %s%s", p.Name(), how, p.StderrTail())
}

// Silence describes a program that has not answered in time.
func (p *Process) Silence(timeout time.Duration) error {
	return fmt.Errorf("no answer through %s in %v%s", p.Name(), timeout, p.StderrTail())
}

// EndsWithin waits for the program to end, and says whether it did.
func (p *Process) EndsWithin(limit time.Duration) bool {
	select {
	case <-p.Ended:
	case <-time.After(limit):
	}
	return p.HasEnded()
}

// EndedWith says whether the program has ended with an exit status.
func (p *Process) EndedWith(status int) bool {
	if !p.HasEnded() {
		return false
	}
	exit, ok := errors.AsType[*exec.ExitError](p.status)
	return ok && exit.ExitCode() == status
}

// HasEnded says whether the program has ended.
func (p *Process) HasEnded() bool {
	select {
	case <-p.Ended:
		return true
	default:
		return false
	}
}
