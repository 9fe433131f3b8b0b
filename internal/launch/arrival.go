//go:build linux

package launch

import (
	"context"
	"io"
	"net"
	"os"

	"github.com/mpibench/mpibench/internal/handshake"
)

// arrival is a connection that has proved the secret, and that its dialler has chosen.
type arrival struct {
	peer int
	host string
	conn net.Conn
}

// nodeName is what the user calls this host.
func nodeName() string {
	if step, _ := currentStep(); step.Family == Slurm && os.Getenv("SLURMD_NODENAME") != "" {
		return os.Getenv("SLURMD_NODENAME")
	}
	name, _ := os.Hostname()
	return name
}

// introduce is a dialler's first word: the length of its host's name, and the name.
func introduce(conn net.Conn) error {
	name := nodeName()
	name = name[:min(len(name), 255)]
	_, err := conn.Write(append([]byte{byte(len(name))}, name...))
	return err
}

// arrivals accepts connections until ctx ends, and then closes the listener.
func arrivals(ctx context.Context, me handshake.Identity, listener net.Listener) <-chan arrival {
	arrived := make(chan arrival)
	go me.Accept(ctx, listener, func(peer int, conn net.Conn) {
		unwatch := context.AfterFunc(ctx, func() { conn.Close() })
		var length [1]byte
		_, errLength := io.ReadFull(conn, length[:])
		name := make([]byte, length[0])
		if _, err := io.ReadFull(conn, name); errLength != nil || err != nil || !unwatch() {
			conn.Close()
			return
		}
		select {
		case arrived <- arrival{peer, printable(string(name)), conn}:
		case <-ctx.Done():
			conn.Close()
		}
	})
	return arrived
}
