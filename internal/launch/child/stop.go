package child

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// grace is how long the program has to end by itself once its work is over. A remote shell needs
// little, since the far side sees its stream end all the same.
func (p *Process) grace() time.Duration {
	if p.Self || p.Collective || p.Guarded {
		return time.Second
	}
	return 500 * time.Millisecond
}

// Stop closes the stream and waits. A program that stays is terminated, and then killed. A collective
// one can end by itself only if all its processes started, and then has the cleanup time after SIGTERM.
func (p *Process) Stop(allStarted bool, cleanup time.Duration) {
	defer p.Close()
	switch {
	case !p.Collective: // closing a collective one's pipes would kill it before it had cleaned up
		p.Close()
		if !p.EndsWithin(p.grace()) {
			p.Terminate(p.grace())
		}
	case !allStarted:
		p.Terminate(p.grace())
	case !p.EndsWithin(p.grace()): // in which it may say why a process ended
		p.Terminate(cleanup)
	}
}

// Terminate sends SIGTERM, and kills the program if it has not ended in the given time.
// Errors are ignored, since any of these processes may have just ended.
func (p *Process) Terminate(cleanup time.Duration) {
	p.stderr.hold()
	if p.HasEnded() {
		return
	}
	if p.Collective && !p.Guarded {
		// mpirun puts each ssh in a process group of its own, and leaves behind one whose host is silent.
		for _, helper := range descendants(p.Pid) {
			defer func() { _ = errors.Join(helper.Signal(syscall.SIGTERM), helper.Release()) }()
		}
	}
	sys.SignalGroup(p.Pid, syscall.SIGTERM)
	if p.EndsWithin(cleanup) {
		return
	}
	if p.Guarded { // without its helper, the job would hold its nodes for ever
		_ = p.Kill()
	} else {
		sys.SignalGroup(p.Pid, syscall.SIGKILL)
	}
	p.EndsWithin(ExitLag)
}

// descendants returns the processes that one has started, and theirs.
func descendants(ancestor int) []*os.Process {
	children := map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is sound
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // PID (NAME) STATE PARENT..., or nothing once it has ended
		var pid, parent int
		var state string
		_, _ = fmt.Sscan(string(stat), &pid)
		_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
		children[parent] = append(children[parent], pid)
	}
	var found []*os.Process
	for queue := children[ancestor]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		if process, err := os.FindProcess(queue[0]); err == nil {
			found = append(found, process)
		}
	}
	return found
}
