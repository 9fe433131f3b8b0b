package worker

import (
	"os"
	"runtime"
)

// Only a lock taken during initialisation keeps Main on the process's first thread. An MPI library
// then runs where it does in an application, and allocates from libc's main arena.
func init() {
	if len(os.Args) > 1 && os.Args[1] == Command {
		runtime.LockOSThread()
	}
}
