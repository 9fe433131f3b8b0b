package worker

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// pinProcess keeps the runtime's threads off other ranks' CPUs too. Threads that start later inherit it.
func pinProcess(cpus []int) error {
	if len(cpus) == 0 {
		return nil
	}
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if err := pin(id, cpus); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return nil
}

func pin(thread int, cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	if err := unix.SchedSetaffinity(thread, &set); err != nil {
		return fmt.Errorf("pinning to CPUs %v: %w", cpus, err)
	}
	return nil
}

// checkOpenFiles looks at the hard limit, since Go has raised the soft one to it.
func checkOpenFiles(connections int) error {
	const others = 32
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && limit.Max < uint64(connections+others) {
		return fmt.Errorf("%d connections need %d open files, and the limit is %d; raise it with ulimit -n, or where jobs are started",
			connections, connections+others, limit.Max)
	}
	return nil
}

func cpuTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t) // this clock always exists
	return time.Duration(t.Nano())
}

// peakMemory is 0 where it is unknown. getrusage would count the agent's memory from before the exec.
func peakMemory() (peak int64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
	_, _ = fmt.Sscan(string(line), &peak)
	return peak << 10
}
