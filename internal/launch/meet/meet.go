// Package meet connects processes that share no pipe. One listens and makes its address known, and others dial it.
package meet

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/launch/child"
)

// Peer is the other end of a connection that has proved the secret.
type Peer struct {
	Rank int
	Host string
	Conn net.Conn
}

// Caller is a process that dials.
type Caller struct {
	handshake.Identity
	Host string
}

// introduce sends the caller's first message: the length of its host's name, and the name.
func (c Caller) introduce(conn net.Conn) error {
	name := c.Host[:min(len(c.Host), 255)]
	_, err := conn.Write(append([]byte{byte(len(name))}, name...))
	return err
}

// Accept gives the callers that have introduced themselves, until ctx ends. It then closes the listener.
func Accept(ctx context.Context, me handshake.Identity, listener net.Listener) <-chan Peer {
	callers := make(chan Peer)
	go me.Accept(ctx, listener, func(rank int, conn net.Conn) {
		unwatch := context.AfterFunc(ctx, func() { conn.Close() })
		var length [1]byte
		_, errLength := io.ReadFull(conn, length[:])
		name := make([]byte, length[0])
		_, errName := io.ReadFull(conn, name)
		if errLength != nil || errName != nil || !unwatch() {
			conn.Close()
			return
		}
		select {
		case callers <- Peer{rank, child.Printable(string(name)), conn}:
		case <-ctx.Done():
			conn.Close()
		}
	})
	return callers
}

// Board is a place where rank 0 can leave a word that only the other ranks can read.
type Board interface {
	Post(ctx context.Context, word string) error
	// Read waits for the word. It may be called again if that proves stale.
	Read(ctx context.Context) (string, error)
	Close()
}

// contact is the word that rank 0 leaves.
type contact struct {
	Secret handshake.Secret
	Host   string
	Where  Endpoint
}

// Meeting is one process's part in connecting every rank to rank 0.
type Meeting struct {
	Board Board
	// Host is this host's name, as the user knows it.
	Host string
}

// WithTimeout returns a context whose cause says for how long a meeting was waited for.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("gave up after %v", timeout))
}

// Gather is rank 0's part. It returns the peers by rank, once all have called or ctx has ended.
// Its own entry, and those of ranks that did not call, are empty.
func (m Meeting) Gather(ctx context.Context, size int, ports handshake.Ports, loopback bool) ([]Peer, error) {
	listener, where, err := Listen(ports, loopback)
	if err != nil {
		return nil, err
	}
	me := handshake.Identity{Secret: handshake.NewSecret()}
	callers := Accept(ctx, me, listener)
	if err := m.Board.Post(ctx, Pack(contact{me.Secret, m.Host, where})); err != nil {
		return nil, err
	}
	peers := make([]Peer, size)
	for awaited := size - 1; awaited > 0 && ctx.Err() == nil; {
		select {
		case peer := <-callers:
			if peer.Rank < 1 || peer.Rank >= size || peers[peer.Rank].Conn != nil {
				peer.Conn.Close()
				continue
			}
			peers[peer.Rank] = peer
			awaited--
		case <-ctx.Done():
		}
	}
	return peers, nil
}

// Join is another rank's part, and returns rank 0. It tries again, since a file may be left from a job that was killed.
func (m Meeting) Join(ctx context.Context, rank int) (Peer, error) {
	var failure error
	for {
		word, err := m.Board.Read(ctx)
		if err != nil {
			return Peer{}, cmp.Or(failure, err)
		}
		first, err := Unpack[contact](word)
		if err != nil {
			return Peer{}, err
		}
		me := Caller{handshake.Identity{Secret: first.Secret, ID: rank}, m.Host}
		conn, err := first.Where.Dial(ctx, me, first.Host, 0)
		if err == nil {
			return Peer{Host: first.Host, Conn: conn}, nil
		}
		if failure == nil || ctx.Err() == nil {
			failure = fmt.Errorf("cannot reach rank 0 on %s: %w", first.Host, err)
		}
		if pause(ctx, headStart) != nil {
			return Peer{}, failure
		}
	}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
