package sys

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// AllowedCPUs lists the CPUs that this thread may run on.
func AllowedCPUs() (cpus []int) {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return nil
	}
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// PinProcess confines every thread to some CPUs, the Go runtime's too. Threads that start later inherit that.
func PinProcess(cpus []int) error {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if err := pin(id, cpus); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return nil
}

// PinThread confines the calling thread to some CPUs.
func PinThread(cpus []int) error { return pin(0, cpus) }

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

// CPUTime returns the processor time that this process has used, or always 0 where that cannot be told finely.
func CPUTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t) // this clock always exists
	return time.Duration(t.Nano())
}

// Yield offers the CPU to other threads.
func Yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// Sleeper sleeps on descriptors. Past a few dozen, it allocates until it has seen its longest list.
type Sleeper struct {
	fds []unix.PollFd
	few [64]unix.PollFd
}

// Sleep returns when a waker is ready, at the limit, or on a signal.
func (s *Sleeper) Sleep(wakers []Waker, limit time.Duration) {
	if s.fds == nil {
		s.fds = s.few[:]
	}
	s.fds = s.fds[:0]
	for _, waker := range wakers {
		fd := unix.PollFd{Fd: int32(waker.FD), Events: unix.POLLIN}
		if waker.Writable {
			fd.Events = unix.POLLOUT
		}
		s.fds = append(s.fds, fd)
	}
	// A raw call, since Go's scheduler would add wake-ups of its own to each message.
	timeout := unix.NsecToTimespec(int64(limit))
	_, _, _ = unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(unsafe.SliceData(s.fds))), uintptr(len(s.fds)),
		uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
}
