package shm

import (
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"time"
	"unsafe"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/transport"
)

// Offer implements transport.Transport.
func (t *Transport) Offer(peers []int) (_ map[int]transport.Address, err error) {
	t.listener, err = sys.ListenForNeighbours()
	if err != nil {
		return nil, err
	}
	return transport.OfferListener(t.listener, peers), nil
}

// Connect implements transport.Transport.
func (t *Transport) Connect(peers map[int]transport.Address) error {
	conns, err := transport.Mesh(t.identity, t.listener, peers, t.config.Timeout)
	if err != nil {
		return err
	}
	t.busy = make([]*peer, 0, len(conns))
	// Every rank takes its peers in rising order, so none waits for one that waits for it.
	for _, rank := range slices.Sorted(maps.Keys(conns)) {
		t.peers[rank], err = t.join(rank, conns[rank], ringBytes(len(conns)))
		if err != nil {
			return &transport.PeerError{Peer: rank, Err: fmt.Errorf("sharing memory: %w", err)}
		}
	}
	return nil
}

// join shares memory with one peer. The lower rank makes it.
func (t *Transport) join(rank int, conn net.Conn, ring int) (*peer, error) {
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(t.config.Timeout)); err != nil {
		return nil, err
	}
	p := &peer{rank: rank, sleeps: t.config.Sleeps}
	var side int
	var err error
	if t.config.Rank < rank {
		p.mapping, err = sys.OfferMemory(conn, lanesBytes+2*ring)
	} else {
		side = 1
		p.mapping, err = sys.AcceptMemory(conn)
	}
	if err != nil {
		return nil, err
	}
	p.attach(side)
	if err := p.tryReach(conn); err != nil {
		return nil, err
	}
	p.socket, err = sys.Detach(conn)
	return p, err
}

// attach finds one side's lanes, rings and boxes in the shared memory.
func (p *peer) attach(side int) {
	lanes, rings := (*[2]lane)(unsafe.Pointer(&p.mapping[0])), p.mapping[lanesBytes:]
	ring := func(side int) []byte { return rings[side*len(rings)/2:][:len(rings)/2] }
	p.out, p.in, p.outRing, p.inRing = &lanes[side], &lanes[1-side], ring(side), ring(1-side)
	p.latest, p.other = newShuttle(&p.out.boxes, true), newShuttle(&p.in.boxes, false)
}

// tryReach finds out with real calls whether each process may copy to and from the other.
// Seccomp, Yama and PID namespaces can all forbid it, and on Windows it always fails.
func (p *peer) tryReach(conn net.Conn) (err error) {
	p.process, err = sys.NeighbourAt(conn)
	if err != nil {
		return err
	}
	swap := func(mine uint64) (theirs uint64) {
		message := binary.NativeEndian.AppendUint64(nil, mine)
		if err == nil {
			_, err = conn.Write(message)
		}
		if err == nil {
			_, err = io.ReadFull(conn, message)
		}
		return binary.NativeEndian.Uint64(message)
	}
	theirRing := swap(address(p.outRing))
	p.copyAcross(sys.ReadAcross, p.inRing[:1], theirRing+1)
	p.copyAcross(sys.WriteAcross, p.inRing[:1], theirRing+1)
	var refused uint64
	if p.err != nil {
		refused, p.err = 1, nil
	}
	p.reachable = swap(refused)+refused == 0
	return err
}
