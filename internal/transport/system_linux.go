package transport

import (
	"errors"
	"fmt"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// ErrPeerGone is the cause of a PeerError when the peer's process has ended.
var ErrPeerGone = errors.New("the connection was closed")

// Pages is private memory outside the Go heap. A transport embeds it for its Allocate.
type Pages struct{ memory []byte }

// Allocate implements Transport.
func (p *Pages) Allocate(size int) (_ []byte, err error) {
	p.memory, err = unix.Mmap(-1, 0, Padded(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes: %w", size, err)
	}
	return Aligned(p.memory, size), nil
}

// Free releases what Allocate returned.
func (p *Pages) Free() error {
	if p.memory == nil {
		return nil
	}
	return unix.Munmap(p.memory)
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
