package sys

import (
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The errors of sockets.
const (
	WouldBlock  = windows.WSAEWOULDBLOCK
	Interrupted = windows.WSAEINTR
	Broken      = windows.WSAECONNABORTED
	Reset       = windows.WSAECONNRESET
	Refused     = windows.WSAECONNREFUSED
)

// IsPortTaken also knows the error for a port that Hyper-V, or a program that binds exclusively, has reserved.
func IsPortTaken(err error) bool {
	return errors.Is(err, windows.WSAEADDRINUSE) || errors.Is(err, windows.WSAEACCES)
}

// bindToDevice has nothing to do. Under Windows' strong host model, a socket's address decides its interface.
func bindToDevice(uintptr, string) error { return nil }

// The directions of Transfer and of Neighbour.Copy.
const (
	Send Call = iota
	Receive
	ReadAcross
	WriteAcross
)

var (
	transfers   = [...]*windows.LazyProc{Send: winsock.NewProc("send"), Receive: winsock.NewProc("recv")}
	ioctlSocket = winsock.NewProc("ioctlsocket")
	wsaPoll     = winsock.NewProc("WSAPoll")
)

// Detach closes a connection and returns a non-blocking copy of its socket.
// Calls that are not overlapped never reach the completion port of Go's poller.
func Detach(conn net.Conn) (fd int, err error) {
	defer conn.Close()
	var info windows.WSAProtocolInfo
	err = control(conn, func(original windows.Handle) error {
		return windows.WSADuplicateSocket(original, windows.GetCurrentProcessId(), &info)
	})
	if err != nil {
		return -1, os.NewSyscallError("WSADuplicateSocket", err)
	}
	const fromInfo = -1
	socket, err := windows.WSASocket(fromInfo, fromInfo, fromInfo, &info, 0,
		windows.WSA_FLAG_OVERLAPPED|windows.WSA_FLAG_NO_HANDLE_INHERIT)
	if err != nil {
		return -1, os.NewSyscallError("WSASocket", err)
	}
	const setNonBlocking = 0x8004667e // FIONBIO
	on := uint32(1)
	failed, _, err := ioctlSocket.Call(uintptr(socket), setNonBlocking, uintptr(unsafe.Pointer(&on)))
	if int32(failed) != 0 {
		CloseSocket(int(socket))
		return -1, os.NewSyscallError("ioctlsocket", err)
	}
	return int(socket), nil
}

// control calls use with a connection's socket.
func control(conn net.Conn, use func(windows.Handle) error) error {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return fmt.Errorf("a %T has no socket", conn)
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(handle uintptr) { err = use(windows.Handle(handle)) })
	return errors.Join(controlErr, err)
}

// Transfer makes one call to move some of a buffer through a detached socket.
func Transfer(call Call, fd int, buffer []byte) (moved, _ uintptr, _ syscall.Errno) {
	// Winsock takes all of a send or none of it, however long it is, and copies it into the kernel's own memory.
	const mostAtOnce = 4 << 20
	n, _, errno := syscall.SyscallN(transfers[call].Addr(), uintptr(fd), uintptr(unsafe.Pointer(&buffer[0])),
		uintptr(min(len(buffer), mostAtOnce)), 0)
	if int32(n) < 0 {
		return 0, 0, errno
	}
	return uintptr(int32(n)), 0, 0
}

// Ring writes to a detached socket, to wake whoever sleeps on its other end.
func Ring(fd int, bell []byte) { _, _, _ = Transfer(Send, fd, bell) }

// Drain discards what Ring wrote, and reports whether the other end has closed the socket.
func Drain(fd int, scratch []byte) (ended bool) {
	n, _, errno := Transfer(Receive, fd, scratch)
	return n == 0 && errno != WouldBlock && errno != Interrupted
}

// CloseSocket closes a detached socket.
func CloseSocket(fd int) { _ = windows.Closesocket(windows.Handle(fd)) }

// CheckOpenFiles never fails, since a process may have 16 million handles.
func CheckOpenFiles(int) error { return nil }

// ForbidFragments keeps a connected socket's datagrams whole, and returns the path's MTU as Windows knows it.
func ForbidFragments(conn *net.UDPConn, ipv6 bool) (mtu int, err error) {
	const dontFragment = 14 // IP_DONTFRAGMENT and IPV6_DONTFRAG
	level, pathMTU := windows.IPPROTO_IP, 73
	if ipv6 {
		level, pathMTU = windows.IPPROTO_IPV6, 72
	}
	err = control(conn, func(socket windows.Handle) error {
		mtu, _ = windows.GetsockoptInt(socket, level, pathMTU) // Windows Server 2016 does not have it
		return windows.SetsockoptInt(socket, level, dontFragment, 1)
	})
	if err != nil || mtu > 0 {
		return mtu, err
	}
	return interfaceMTU(conn.LocalAddr().(*net.UDPAddr).IP)
}

// interfaceMTU returns the MTU of the interface that has an address.
func interfaceMTU(ip net.IP) (int, error) {
	interfaces, err := net.Interfaces()
	for _, face := range interfaces {
		addresses, _ := face.Addrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.Equal(ip) && face.MTU > 0 {
				return face.MTU, nil
			}
		}
	}
	return 0, errors.Join(fmt.Errorf("the MTU at %s is unknown", ip), err)
}

// pollSocket is a WSAPOLLFD.
type pollSocket struct {
	socket         uintptr
	events, result int16
}

// Sleeper sleeps on sockets. Past a few dozen, it allocates until it has seen its longest list.
type Sleeper struct {
	sockets []pollSocket
	few     [64]pollSocket
}

// Sleep returns when a waker is ready, or at the limit.
func (s *Sleeper) Sleep(wakers []Waker, limit time.Duration) {
	const readable, writable = 0x100, 0x10 // POLLRDNORM and POLLWRNORM
	if len(wakers) == 0 {
		time.Sleep(limit) // WSAPoll refuses an empty list
		return
	}
	if s.sockets == nil {
		s.sockets = s.few[:]
	}
	s.sockets = s.sockets[:0]
	for _, waker := range wakers {
		socket := pollSocket{socket: uintptr(waker.FD), events: readable}
		if waker.Writable {
			socket.events = writable
		}
		s.sockets = append(s.sockets, socket)
	}
	_, _, _ = syscall.SyscallN(wsaPoll.Addr(), uintptr(unsafe.Pointer(&s.sockets[0])), uintptr(len(s.sockets)),
		uintptr(max(limit.Milliseconds(), 1)))
}
