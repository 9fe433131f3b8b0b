package handshake

import (
	"net"
	"strconv"
	"strings"
	"syscall"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// FixedPorts are ports that were chosen for a connection, so that it takes a known route. Zero leaves a port open.
// Closing such a connection resets it, so that the same ports can be used again at once.
type FixedPorts struct{ Listen, Dial uint16 }

// controlFunc prepares a socket before it is bound.
type controlFunc = func(network, address string, socket syscall.RawConn) error

// control returns the Control function of this end's TCP sockets.
func (me Identity) control() controlFunc {
	if me.Fixed == (FixedPorts{}) {
		return sys.BindToDevice(me.Device)
	}
	keep := sys.KeepRoute(me.Device)
	return func(network, address string, socket syscall.RawConn) error {
		if address == net.JoinHostPort(me.From.String(), strconv.Itoa(int(me.Fixed.Dial))) && me.Fixed.Dial != 0 {
			return syscall.EADDRINUSE // this end's listener must leave that port free
		}
		return keep(network, address, socket)
	}
}

// SaysPortTaken reports whether an error, which may have come from another process, says that a port was in use.
func SaysPortTaken(err error) bool {
	text := err.Error()
	return strings.Contains(text, " in use") || strings.Contains(text, syscall.EADDRNOTAVAIL.Error())
}
