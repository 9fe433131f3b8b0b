//go:build linux

package launch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// launcherGrace is how long srun or mpirun has to end by itself.
	launcherGrace = time.Second
	// launcherTidying is how long it then has after SIGTERM, if every host can answer it.
	launcherTidying = 3 * time.Second
	// hastyTidying is that time once a host is lost.
	hastyTidying = 500 * time.Millisecond
)

// stop closes the stream and waits. A program that stays is terminated, and then killed.
// A collective one ends by itself only if all its processes started, and it is given the time for tidying.
func (c *child) stop(allStarted bool, tidying time.Duration) {
	defer c.Close()
	switch {
	case !c.collective: // closing a collective one's pipes would kill it before it had tidied up
		if c.Close(); !c.endsWithin(c.grace) {
			c.terminate(c.grace)
		}
	case !allStarted:
		c.terminate(c.grace)
	case !c.endsWithin(c.grace): // in which it may say why a process ended
		c.terminate(tidying)
	}
}

// terminate sends SIGTERM, and kills the program if it has not ended in the given time.
// Errors are ignored, since any of these processes may have just ended.
func (c *child) terminate(tidying time.Duration) {
	c.stderr.hold()
	if c.hasEnded() {
		return
	}
	if c.collective && !c.guarded {
		// mpirun puts each ssh in a process group of its own, and leaves behind one whose host is silent.
		for _, helper := range descendants(c.pid) {
			defer func() { _ = errors.Join(helper.Signal(unix.SIGTERM), helper.Release()) }()
		}
	}
	_ = unix.Kill(-c.pid, unix.SIGTERM)
	if c.endsWithin(tidying) {
		return
	}
	if c.guarded { // without its guard, the job would hold its nodes for ever
		_ = unix.Kill(c.pid, unix.SIGKILL)
	} else {
		_ = unix.Kill(-c.pid, unix.SIGKILL)
	}
	c.endsWithin(exitLag)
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
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	var found []*os.Process
	for queue := children[ancestor]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		if process, err := os.FindProcess(queue[0]); err == nil {
			found = append(found, process)
		}
	}
	return found
}
