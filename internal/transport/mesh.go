package transport

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/handshake"
)

// OfferListener gives every peer the listener's address, for Mesh.
func OfferListener(listener net.Listener, peers []int) map[int]Address {
	offers := make(map[int]Address, len(peers))
	for _, peer := range peers {
		offers[peer] = Address(listener.Addr().String())
	}
	return offers
}

// Mesh makes one authenticated connection to each peer: it dials the lower ranks, and accepts the higher.
// It closes the listener.
func Mesh(
	me handshake.Identity, listener net.Listener, peers map[int]Address, timeout time.Duration,
) (map[int]net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	type arrival struct {
		peer int
		conn net.Conn
		err  error
	}
	arrivals := make(chan arrival, len(peers))
	go me.Accept(ctx, listener, func(peer int, conn net.Conn) { arrivals <- arrival{peer, conn, nil} })
	for peer, address := range peers {
		if peer < me.ID {
			go func() {
				conn, err := me.Dial(ctx, listener.Addr().Network(), string(address), peer)
				arrivals <- arrival{peer, conn, err}
			}()
		}
	}

	conns := make(map[int]net.Conn, len(peers))
	// A dialler knows why it failed, so a rank that only waits gives it time to say so first.
	giveUp := time.After(timeout + timeout/10)
	for len(conns) < len(peers) {
		var a arrival
		select {
		case a = <-arrivals:
		case <-giveUp:
			missing := slices.DeleteFunc(slices.Sorted(maps.Keys(peers)), func(peer int) bool {
				return conns[peer] != nil
			})
			a = arrival{peer: missing[0], err: fmt.Errorf("it did not connect to %s in time", listener.Addr())}
		}
		if _, expected := peers[a.peer]; !expected {
			a.err = errors.New("it connected, but is not among this rank's peers")
		}
		if a.err != nil {
			for _, conn := range conns {
				conn.Close()
			}
			return nil, &PeerError{Peer: a.peer, Err: a.err}
		}
		conns[a.peer] = a.conn
	}
	return conns, nil
}
