// Package sys holds the calls to the operating system that measuring needs, with a file for each system.
package sys

import "syscall"

// BindToDevice returns a Control function for a net.Dialer or net.ListenConfig. It makes the socket
// send and receive through one interface only, whatever the routes say. An empty name binds to none.
//
// Where the system does not allow that, as Linux before 5.7 does not without CAP_NET_RAW, the socket
// is left unbound. Only the interface's counters can therefore tell what carried its traffic.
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
