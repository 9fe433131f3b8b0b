package worker

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/base/openfiles"
	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/rank/engine"
	"github.com/mpibench/mpibench/internal/transport/paths"
)

// Command is the hidden command that calls Main.
const Command = "worker"

// Process is an agent's handle on a worker. One goroutine at a time may Ask; the rest is safe for any.
type Process struct {
	cmd     *exec.Cmd
	socket  *os.File
	replies *json.Decoder
	ended   chan struct{}

	mu     sync.Mutex // guards shared against Kill
	shared []byte     // a pulse for each stream
}

// Only a lock taken during initialisation keeps Main on the process's first thread. An MPI library
// then runs where it does in an application, and allocates from libc's main arena.
func init() {
	if len(os.Args) > 1 && os.Args[1] == Command {
		runtime.LockOSThread()
	}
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

func start(setup *Setup) (p *Process, err error) {
	self := sys.Self{
		Args: []string{Command, strconv.Itoa(setup.Rank)}, SharedBytes: setup.Streams * engine.PulseBytes,
		// Signals that preempt goroutines would land inside timed spans, and a worker has nothing else to run.
		Env: append(os.Environ(), "GODEBUG=asyncpreemptoff=1"),
	}
	// Go's monitor thread wakes every 10 ms on the rank's CPU, and has the rank hand its CPU to another thread
	// and back. That would show in the tail, and add up over the ranks of a collective. The monitor cannot be
	// turned off, but with timer slack it oversleeps. So do the worker's Go timers, by too little to matter to a
	// deadline. Several streams need a punctual scheduler, since they wake each other for every batch.
	if setup.Streams == 1 {
		self.TimerSlack = min(setup.Timeout/50, time.Second)
		self.Env = append(self.Env, "GOMAXPROCS=1") // with more, the scheduler takes short naps of its own
	}
	if paths.Find(setup.Path).NeedsOwnAgents() {
		self.Files = launcherFiles()
	}
	p = &Process{ended: make(chan struct{})}
	p.cmd, p.socket, p.shared, err = sys.StartSelf(self)
	if err != nil {
		return nil, fmt.Errorf("starting a rank: %w", err)
	}
	p.replies = json.NewDecoder(p.socket)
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
	return Reply{Fault: &Fault{Message: sys.Ending(p.cmd.ProcessState), Died: true}}
}

// Vitals reads the worker's signs of life. It looks at the process only if nothing has changed since last.
func (p *Process) Vitals(last cluster.Vitals) (v cluster.Vitals) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pulses := engine.Pulses(p.shared)
	for i := range pulses {
		progress, polls := pulses[i].Read()
		v.Progress, v.Polls = v.Progress+progress, v.Polls+polls
	}
	if v.Progress == last.Progress && v.Polls == last.Polls {
		v.Stopped = sys.Stopped(p.cmd.Process)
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
	p.mu.Lock()
	defer p.mu.Unlock()
	p.socket.Close()
	_ = sys.Unmap(p.shared) // it was mapped whole
	p.shared = nil
}
