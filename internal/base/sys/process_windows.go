package sys

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// SelfPath is this program's file, which Windows lets nobody overwrite while it runs.
var SelfPath, _ = os.Executable()

// mappingVariable gives a copy the handle of the memory that it shares with its parent.
const mappingVariable = "MPIBENCH_PARENT_MAPPING"

// StartSelf starts a copy of this program, which must call Parent, and which dies with this process.
// It returns a pipe to the copy and the memory that they share. The caller closes and unmaps those.
func StartSelf(self Self) (cmd *exec.Cmd, socket *os.File, shared []byte, err error) {
	mapping, err := newMapping(nil, self.SharedBytes)
	if err != nil {
		return nil, nil, nil, err
	}
	defer release(mapping)
	err = windows.SetHandleInformation(mapping, windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT)
	if err != nil {
		return nil, nil, nil, err
	}
	socket, theirs, err := twoWayPipe()
	if err != nil {
		return nil, nil, nil, err
	}
	defer theirs.Close()
	cmd = &exec.Cmd{
		Path: SelfPath, Args: append([]string{SelfPath}, self.Args...),
		Env:   append(slices.Clone(self.Env), fmt.Sprintf("%s=%d", mappingVariable, mapping)),
		Stdin: theirs, Stdout: os.Stderr, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(mapping)}},
	}
	shared, err = mapView(mapping)
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		err = Adopt(cmd.Process)
	}
	if err != nil {
		socket.Close()
		_ = Unmap(shared) // the first error is the cause
		return nil, nil, nil, err
	}
	return cmd, socket, shared[:self.SharedBytes], nil
}

// Parent returns the other ends of what StartSelf returned.
func Parent() (socket io.ReadWriter, shared []byte, err error) {
	mapping, err := strconv.Atoi(os.Getenv(mappingVariable))
	if err != nil {
		return nil, nil, errors.New(mappingVariable + " is not set")
	}
	shared, err = mapView(windows.Handle(mapping))
	return os.Stdin, shared, err
}

// job kills its members when its only handle closes, which is when this process ends, however it ends.
var job = sync.OnceValues(func() (windows.Handle, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	// A rank that crashes must end, and not wait behind an error dialog.
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
		windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	ok, _, err := kernel32.NewProc("SetInformationJobObject").Call(uintptr(handle),
		windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits))
	if ok == 0 {
		return 0, err
	}
	return handle, nil
})

// Adopt puts a child that has just started in this process's job object. If it cannot, it kills the child.
// One that is orphaned before that sees its stdin end.
func Adopt(child *os.Process) error {
	handle, err := job()
	if err == nil {
		_ = child.WithHandle(func(process uintptr) {
			err = windows.AssignProcessToJobObject(handle, windows.Handle(process))
			if state, _ := windows.WaitForSingleObject(windows.Handle(process), 0); state == windows.WAIT_OBJECT_0 {
				err = nil // it has ended already
			}
		})
	}
	if err != nil {
		_ = child.Kill()
		return fmt.Errorf("putting it in a job object: %w", err)
	}
	return nil
}

var (
	getNextThread          = ntdll.NewProc("NtGetNextThread")
	queryInformationThread = ntdll.NewProc("NtQueryInformationThread")
)

// Stopped reports whether a debugger or a tool has suspended a process's first thread.
func Stopped(p *os.Process) bool {
	const suspendCount = 35 // a THREADINFOCLASS
	var suspensions uint32
	_ = p.WithHandle(func(process uintptr) { // one that has ended is not stopped
		var first windows.Handle
		status, _, _ := getNextThread.Call(process, 0, windows.THREAD_QUERY_INFORMATION, 0, 0,
			uintptr(unsafe.Pointer(&first)))
		if status != 0 {
			return
		}
		defer release(first)
		_, _, _ = queryInformationThread.Call(uintptr(first), suspendCount, uintptr(unsafe.Pointer(&suspensions)),
			unsafe.Sizeof(suspensions), 0)
	})
	return suspensions > 0
}

// Ending completes a sentence about how a process ended. One that is killed gets a status of the killer's choice.
func Ending(state *os.ProcessState) string {
	const firstFault = 0xC0000000
	status := uint32(state.ExitCode())
	if status >= firstFault {
		return fmt.Sprintf("ended with the status %#x", status)
	}
	return fmt.Sprintf("exited or was killed, with status %d", status)
}
