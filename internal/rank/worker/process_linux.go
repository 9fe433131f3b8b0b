package worker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/base/openfiles"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// Command is the hidden command that calls Main.
const Command = "worker"

// Process is an agent's handle on a worker. One goroutine at a time may Ask; the rest is safe for any.
type Process struct {
	cmd     *exec.Cmd
	socket  *os.File
	replies *json.Decoder
	ended   chan struct{}

	mu     sync.Mutex // guards pulses against Kill
	pulses pulses
}

// Vitals is what an agent can see of a worker without disturbing it.
type Vitals struct {
	// Progress rises while bytes move, and Polls while the worker waits for them.
	Progress, Polls uint64
	// Stopped is set while a signal or a debugger holds the process.
	Stopped bool `json:",omitempty"`
}

// Start starts a worker that dies with this process.
func Start(setup *Setup) (*Process, error) {
	const filesPerRank = 6 // while it starts; two stay open
	p, err := start(setup)
	if openfiles.Exhausted(err) {
		ranks := 0
		for _, host := range setup.Hosts {
			if host == setup.Hosts[setup.Rank] {
				ranks++
			}
		}
		return nil, openfiles.Shortage(units.Count(ranks, "rank"), filesPerRank*ranks)
	}
	return p, err
}

func start(setup *Setup) (_ *Process, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(pair[0], true) // so that closing it ends a read
	p := &Process{socket: os.NewFile(uintptr(pair[0]), "worker"), ended: make(chan struct{})}
	p.replies = json.NewDecoder(p.socket)
	theirs := os.NewFile(uintptr(pair[1]), "agent")
	defer theirs.Close()
	defer func() {
		if err != nil {
			p.release()
		}
	}()
	file, err := p.makePulses(setup.Streams)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	p.cmd = &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"mpibench", Command, strconv.Itoa(setup.Rank)},
		// Signals that preempt goroutines would land inside timed spans, and a worker has nothing else to run.
		Env:   append(os.Environ(), "GODEBUG=asyncpreemptoff=1"),
		Stdin: theirs, Stdout: file, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
	}
	if setup.Path == results.PathMPI {
		p.cmd.ExtraFiles = launcherFiles()
	}
	if err := startQuietly(p.cmd, setup); err != nil {
		return nil, fmt.Errorf("starting a rank: %w", err)
	}
	go func() {
		_ = p.cmd.Wait() // Ask reports the status
		close(p.ended)
		_ = p.socket.SetReadDeadline(time.Now().Add(time.Second)) // a child of an MPI library may hold it open
	}()
	return p, nil
}

// launcherFiles hands PMI_FD on under the same number, for MPI_Init.
var launcherFiles = sync.OnceValue(func() []*os.File {
	const firstExtra = 3
	fd, err := strconv.Atoi(os.Getenv("PMI_FD"))
	if err != nil || fd < firstExtra {
		return nil
	}
	return append(make([]*os.File, fd-firstExtra), os.NewFile(uintptr(fd), "PMI_FD"))
})

// Ask sends a request and waits for the reply. A worker that ends instead gives a Fault that says how.
func (p *Process) Ask(request Request) (reply Reply) {
	if json.NewEncoder(p.socket).Encode(request) == nil && p.replies.Decode(&reply) == nil {
		if request.Close && reply.Fault == nil {
			<-p.ended
		}
		return reply
	}
	<-p.ended
	how := fmt.Sprintf("exited with status %d", p.cmd.ProcessState.ExitCode())
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		how = "was killed by " + unix.SignalName(status.Signal())
	}
	return Reply{Fault: &Fault{Message: how, Died: true}}
}

// Vitals reads the worker's signs of life. It looks at the process only if nothing has changed since last.
func (p *Process) Vitals(last Vitals) (v Vitals) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.pulses.streams {
		progress, polls := p.pulses.streams[i].Read()
		v.Progress, v.Polls = v.Progress+progress, v.Polls+polls
	}
	if v.Progress == last.Progress && v.Polls == last.Polls {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
		state := bytes.ToUpper(stat[bytes.LastIndexByte(stat, ')')+1:])
		v.Stopped = bytes.HasPrefix(state, []byte(" T"))
	}
	return v
}

// Kill ends the worker, and waits a moment for it to go. One that is stuck in a driver is left to the kernel.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	select {
	case <-p.ended:
	case <-time.After(2 * time.Second):
	}
	p.release()
}

func (p *Process) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.socket.Close()
	if p.pulses.mapping != nil {
		_ = unix.Munmap(p.pulses.mapping)
	}
	p.pulses = pulses{}
}
