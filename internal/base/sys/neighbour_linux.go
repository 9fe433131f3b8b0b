package sys

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ListenForNeighbours listens for processes of this host, whose connections suit the other calls of this file.
func ListenForNeighbours() (net.Listener, error) {
	// Under Yama, a process must consent to having its memory read. Without Yama this fails, harmlessly.
	_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
	// An abstract name, like the anonymous file, vanishes with the process however that ends.
	return net.Listen("unix", "@mpibench-"+rand.Text())
}

// OfferMemory makes zeroed memory, and shares it with the neighbour that calls AcceptMemory.
// The size is a multiple of 64 KiB. Each of the two releases it with Unmap.
func OfferMemory(conn net.Conn, size int) ([]byte, error) {
	file, err := unix.MemfdCreate("mpibench", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("memfd_create: %w", err)
	}
	defer unix.Close(file)
	// Reserving the space now turns a shortage into an error, and not a SIGBUS later.
	if err := unix.Fallocate(file, 0, 0, int64(size)); err != nil {
		return nil, err
	}
	if _, _, err := conn.(*net.UnixConn).WriteMsgUnix([]byte{0}, unix.UnixRights(file), nil); err != nil {
		return nil, err
	}
	return mapFile(file, unix.MAP_POPULATE)
}

// AcceptMemory maps what the neighbour's OfferMemory made.
func AcceptMemory(conn net.Conn) ([]byte, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := conn.(*net.UnixConn).ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:n]); len(messages) == 1 {
		if files, _ := unix.ParseUnixRights(&messages[0]); len(files) == 1 {
			defer unix.Close(files[0])
			return mapFile(files[0], unix.MAP_POPULATE)
		}
	}
	return nil, errors.New("no descriptor arrived; raise the limit on open files")
}

// Neighbour is another process of this host. Only a Copy can tell whether its memory may be reached.
type Neighbour int

// NeighbourAt returns the process at the other end of a connection.
func NeighbourAt(conn net.Conn) (n Neighbour, err error) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0, err
	}
	err = raw.Control(func(fd uintptr) {
		if who, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			n = Neighbour(who.Pid)
		}
	})
	return n, err
}

// The directions of Copy.
const (
	ReadAcross  Call = unix.SYS_PROCESS_VM_READV
	WriteAcross Call = unix.SYS_PROCESS_VM_WRITEV
)

// Copy makes one call to copy between local memory, which is not on the Go heap, and an address in the neighbour.
func (n Neighbour) Copy(call Call, local []byte, remote uint64) (copied uintptr, errno syscall.Errno) {
	here := unix.RemoteIovec{Base: uintptr(unsafe.Pointer(unsafe.SliceData(local))), Len: len(local)}
	there := unix.RemoteIovec{Base: uintptr(remote), Len: len(local)}
	copied, _, errno = unix.RawSyscall6(uintptr(call), uintptr(n),
		uintptr(unsafe.Pointer(&here)), 1, uintptr(unsafe.Pointer(&there)), 1, 0)
	return copied, errno
}
