package sys

import "golang.org/x/sys/unix"

// Preemptions counts the times that the kernel has given this thread's CPU to another while it could still run.
func Preemptions() int {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_THREAD, &usage) // it fails only for a bad argument
	return int(usage.Nivcsw)
}
