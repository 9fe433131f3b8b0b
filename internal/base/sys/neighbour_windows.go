package sys

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// ListenForNeighbours listens on loopback, since older versions of Windows have no Unix sockets.
func ListenForNeighbours() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

// mappingKey is the random part of a mapping's name.
type mappingKey [16]byte

// name is within this logon session, where making a mapping needs no privilege.
func (k mappingKey) name() *uint16 {
	return windows.StringToUTF16Ptr(fmt.Sprintf(`Local\mpibench-%x`, k))
}

// OfferMemory makes a named file mapping, and tells the neighbour its name.
func OfferMemory(conn net.Conn, size int) ([]byte, error) {
	var key mappingKey
	_, _ = rand.Read(key[:]) // never fails
	mapping, err := newMapping(key.name(), size)
	if err != nil {
		return nil, err
	}
	defer release(mapping)
	if _, err := conn.Write(key[:]); err != nil {
		return nil, err
	}
	// The name vanishes with the last handle, so ours stays open until the neighbour has its own.
	if _, err := io.ReadFull(conn, key[:1]); err != nil {
		return nil, err
	}
	return mapResident(mapping)
}

var openFileMapping = kernel32.NewProc("OpenFileMappingW")

// AcceptMemory maps what the neighbour's OfferMemory made.
func AcceptMemory(conn net.Conn) ([]byte, error) {
	var key mappingKey
	if _, err := io.ReadFull(conn, key[:]); err != nil {
		return nil, err
	}
	mapping, _, err := openFileMapping.Call(windows.FILE_MAP_WRITE, 0, uintptr(unsafe.Pointer(key.name())))
	if mapping == 0 {
		return nil, os.NewSyscallError("OpenFileMapping", err)
	}
	defer release(windows.Handle(mapping))
	if _, err := conn.Write(key[:1]); err != nil {
		return nil, err
	}
	return mapResident(windows.Handle(mapping))
}

// mapResident maps a view and touches every page, so that no page fault falls in a timed span.
func mapResident(mapping windows.Handle) ([]byte, error) {
	memory, err := mapView(mapping)
	for i := 0; i < len(memory); i += os.Getpagesize() {
		atomic.AddUint32((*uint32)(unsafe.Pointer(&memory[i])), 0) // the neighbour may be using it already
	}
	return memory, err
}

// Neighbour is another process of this host. Its memory is never reached: that would take ReadProcessMemory and
// WriteProcessMemory, which Wine cannot carry out at both ends at once, so no test could cover them.
type Neighbour struct{}

// NeighbourAt returns the process at the other end of a connection.
func NeighbourAt(net.Conn) (Neighbour, error) { return Neighbour{}, nil }

// NoProcess would be Copy's error for a neighbour that has ended.
const NoProcess = windows.ERROR_PROCESS_ABORTED

// Copy always fails.
func (Neighbour) Copy(Call, []byte, uint64) (copied uintptr, errno syscall.Errno) {
	return 0, windows.ERROR_NOT_SUPPORTED
}
