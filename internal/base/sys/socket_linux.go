package sys

import (
	"errors"
	"fmt"
	"net"
	"syscall"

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
