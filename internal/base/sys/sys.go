// Package sys holds the calls to the operating system that measuring needs, with a file for each system.
//
// Linux and Windows have them all, and the Linux files state the contracts. Elsewhere the package builds, and
// Supported says that nothing can be measured.
package sys

import (
	"os"
	"syscall"
	"time"
)

// Call chooses the direction of Transfer or of Neighbour.Copy.
type Call uintptr

// Waker is a descriptor to sleep on, until it is readable or else writable.
type Waker struct {
	FD       int
	Writable bool
}

// Self says how to start a copy of this program.
type Self struct {
	Args, Env []string
	// SharedBytes is the size of the memory that both processes map.
	SharedBytes int
	// TimerSlack, if it is set, is how late the copy's timers may fire, except on the thread that calls Parent.
	TimerSlack time.Duration
	// Files are inherited as exec.Cmd's ExtraFiles are. Windows takes none.
	Files []*os.File
}

// BindToDevice returns a Control function for a net.Dialer or net.ListenConfig. It makes the socket
// send and receive through one interface only, whatever the routes say. An empty name binds to none.
//
// Where the system does not allow that, as Linux before 5.7 does not without CAP_NET_RAW, the socket
// is left unbound, as it always is on Windows. Only the interface's counters can therefore tell what carried
// its traffic.
func BindToDevice(name string) func(network, address string, socket syscall.RawConn) error {
	if name == "" {
		return nil
	}
	return func(_, _ string, socket syscall.RawConn) error {
		var bindErr error
		if err := socket.Control(func(fd uintptr) { bindErr = bindToDevice(fd, name) }); err != nil {
			return err
		}
		return bindErr
	}
}
