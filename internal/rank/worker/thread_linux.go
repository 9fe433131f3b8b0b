package worker

import (
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Only a lock taken during initialisation keeps Main on the process's first thread. An MPI library
// then runs where it does in an application, and allocates from libc's main arena.
func init() {
	if len(os.Args) > 1 && os.Args[1] == Command {
		runtime.LockOSThread()
	}
}

// usualSlack is how late Linux lets a thread's timers fire, unless it is told otherwise.
const usualSlack = 50 * time.Microsecond

// startQuietly starts a worker whose runtime seldom interrupts it.
//
// Go's monitor thread wakes every 10 ms on the rank's CPU, and has the rank hand its CPU to another thread
// and back. That would show in the tail, and add up over the ranks of a collective. The monitor cannot be
// turned off, but it inherits this thread's timer slack, and then oversleeps. So do the worker's Go timers,
// by too little to matter to a deadline. Main takes the usual slack back for the rank's own thread.
//
// Several streams need a punctual scheduler, since they wake each other for every batch.
func startQuietly(cmd *exec.Cmd, setup *Setup) error {
	if setup.Streams == 1 {
		cmd.Env = append(cmd.Env, "GOMAXPROCS=1") // with more, the scheduler takes short naps of its own
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		setTimerSlack(min(setup.Timeout/50, time.Second))
		defer setTimerSlack(usualSlack)
	}
	return cmd.Start()
}

func setTimerSlack(slack time.Duration) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) // where it is refused, ranks are only less quiet
}
