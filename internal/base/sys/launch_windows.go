package sys

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// ChildAttributes give a child a process group of its own, which Ctrl-C does not reach.
func ChildAttributes(bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

// SignalGroup kills the leader, whatever the signal. Its own children are in the job object of Adopt.
func SignalGroup(leader int, _ syscall.Signal) {
	if process, err := os.FindProcess(leader); err == nil {
		_ = process.Kill() // it may have ended
		_ = process.Release()
	}
}

// twoWayPipe returns a named pipe. Our end is overlapped, so it takes deadlines, which those of os.Pipe do not.
// The other end blocks, as programs expect of their stdin and stdout.
func twoWayPipe() (ours, theirs *os.File, err error) {
	const bufferBytes = 64 << 10
	name := windows.StringToUTF16Ptr(`\\.\pipe\mpibench-` + rand.Text())
	server, err := windows.CreateNamedPipe(name,
		windows.PIPE_ACCESS_DUPLEX|windows.FILE_FLAG_OVERLAPPED|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_REJECT_REMOTE_CLIENTS, 1, bufferBytes, bufferBytes, 0, nil)
	if err != nil {
		return nil, nil, os.NewSyscallError("CreateNamedPipe", err)
	}
	client, err := windows.CreateFile(name, windows.GENERIC_READ|windows.GENERIC_WRITE, 0, nil,
		windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		release(server)
		return nil, nil, os.NewSyscallError("opening a pipe", err)
	}
	return os.NewFile(uintptr(server), "child"), os.NewFile(uintptr(client), "parent"), nil
}

// InputPipe returns a pipe that a child reads. Our end takes deadlines.
func InputPipe() (theirs, ours *os.File, err error) {
	ours, theirs, err = twoWayPipe()
	return theirs, ours, err
}

// OutputPipe returns a pipe that a child writes. Our end takes deadlines.
func OutputPipe() (ours, theirs *os.File, err error) { return twoWayPipe() }

// TakeOverStdio copies stdin and stdout in the background, since not every kind of handle lets Close interrupt a Read.
// From then on stdout goes to stderr. Children inherit only the handles that they are given.
func TakeOverStdio() (in io.ReadCloser, out io.WriteCloser, err error) {
	in, fromStdin := io.Pipe()
	toStdout, out := io.Pipe()
	pump := func(to io.Writer, from io.Reader, end func(error) error) {
		_, err := io.Copy(to, from)
		_ = end(err) // it cannot fail
	}
	go pump(fromStdin, os.Stdin, fromStdin.CloseWithError)
	go pump(os.Stdout, toStdout, toStdout.CloseWithError)
	os.Stdout = os.Stderr
	return in, out, nil
}

// Inheritable is for Hydra's PMI_FD, which MS-MPI does not have.
func Inheritable(*net.TCPConn) (int, error) { return 0, errors.ErrUnsupported }

func ownUser() (*windows.SID, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	return user.User.Sid, nil
}

// CreatePrivate makes a new file that is this user's own, and inherits no rights from its folder.
func CreatePrivate(path string) (*os.File, error) {
	user, errUser := ownUser()
	name, errName := windows.UTF16PtrFromString(path)
	if err := errors.Join(errUser, errName); err != nil {
		return nil, err
	}
	rights, err := windows.SecurityDescriptorFromString("O:" + user.String() + "D:P(A;;FA;;;" + user.String() + ")")
	if err != nil {
		return nil, err
	}
	attributes := windows.SecurityAttributes{SecurityDescriptor: rights}
	attributes.Length = uint32(unsafe.Sizeof(attributes))
	file, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, &attributes, windows.CREATE_NEW,
		windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "create", Path: path, Err: err}
	}
	return os.NewFile(uintptr(file), path), nil
}

// OpenPrivate opens a file only if it is this user's own.
func OpenPrivate(path string) (*os.File, error) {
	user, err := ownUser()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var owner *windows.SID
	rights, err := windows.GetSecurityInfo(windows.Handle(file.Fd()), windows.SE_FILE_OBJECT,
		windows.OWNER_SECURITY_INFORMATION)
	if err == nil {
		owner, _, err = rights.Owner()
	}
	if err != nil || owner == nil || !owner.Equals(user) {
		file.Close()
		return nil, fs.ErrPermission
	}
	return file, nil
}

// Uname returns the system and the processor's kind, in the form of uname -sm.
func Uname() (string, error) { return "Windows " + runtime.GOARCH, nil }
