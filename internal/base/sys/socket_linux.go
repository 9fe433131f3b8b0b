package sys

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func bindToDevice(fd uintptr, name string) error {
	err := unix.BindToDevice(int(fd), name)
	if err == nil || errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOPROTOOPT) {
		return nil
	}
	return fmt.Errorf("binding to %s: %w", name, err)
}

// Detach closes a connection and returns its socket, still non-blocking, out of reach of Go's poller.
// The poller would wake a thread for every message that arrives.
func Detach(conn net.Conn) (fd int, err error) {
	defer conn.Close()
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return -1, fmt.Errorf("a %T has no descriptor", conn)
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return -1, err
	}
	var dupErr error
	err = raw.Control(func(original uintptr) { fd, dupErr = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, errors.Join(err, dupErr)
}

// The directions of Transfer.
const (
	Send    Call = unix.SYS_SENDTO
	Receive Call = unix.SYS_RECVFROM
)

// Transfer makes one call to move some of a buffer, which must not be empty, through a detached socket.
// It never blocks. Its second result means nothing: dropping that would keep the compiler from inlining it.
func Transfer(call Call, fd int, buffer []byte) (moved, _ uintptr, _ syscall.Errno) {
	return unix.RawSyscall6(uintptr(call), uintptr(fd), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)),
		unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0)
}

// Ring writes to a detached socket, to wake whoever sleeps on its other end. A full or closed one needs no more.
func Ring(fd int, bell []byte) { _, _ = unix.Write(fd, bell) }

// Drain discards what Ring wrote, and reports whether the other end has closed the socket.
func Drain(fd int, scratch []byte) (ended bool) {
	n, err := unix.Read(fd, scratch)
	return n == 0 || err == unix.ECONNRESET
}

// CloseSocket closes a detached socket.
func CloseSocket(fd int) { unix.Close(fd) }

// CheckOpenFiles says whether so many connections can be opened. It looks at the hard limit,
// since Go has raised the soft one to it.
func CheckOpenFiles(connections int) error {
	const others = 32
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && limit.Max < uint64(connections+others) {
		return fmt.Errorf("%d connections need %d open files, and the limit is %d; "+
			"raise it with ulimit -n, or where jobs are started",
			connections, connections+others, limit.Max)
	}
	return nil
}

// ForbidFragments keeps a connected socket's datagrams whole, and returns the path's MTU as the kernel knows it.
func ForbidFragments(conn *net.UDPConn, ipv6 bool) (mtu int, err error) {
	level, discover, forbid, option := unix.IPPROTO_IP, unix.IP_MTU_DISCOVER, unix.IP_PMTUDISC_DO, unix.IP_MTU
	if ipv6 {
		level, discover, forbid, option = unix.IPPROTO_IPV6, unix.IPV6_MTU_DISCOVER, unix.IPV6_PMTUDISC_DO, unix.IPV6_MTU
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), level, discover, forbid)
		if err == nil {
			mtu, err = unix.GetsockoptInt(int(fd), level, option)
		}
	})
	return mtu, errors.Join(controlErr, err)
}
