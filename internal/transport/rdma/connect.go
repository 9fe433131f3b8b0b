//go:build linux && cgo

package rdma

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

// maxReads is the largest power of two that the 8-bit counts of reads can hold.
const maxReads = 128

// connectionInfo is what one end of a link tells the other, so that it can connect and address its memory.
type connectionInfo struct {
	Name string // DEVICE:PORT
	verbs.Port
	GID                 netip.Addr
	QueuePair, Sequence uint32
	ReadsServed         int

	Memory, Buffers                   uint64
	StrictKey, RelaxedKey, BuffersKey uint32
}

func (c connectionInfo) String() string {
	if c.Ethernet {
		return fmt.Sprintf("%s (%s)", c.Name, c.GID)
	}
	return fmt.Sprintf("%s (LID %d)", c.Name, c.LID)
}

func (e *endpoint) Offer(peers []int) (map[int]transport.Address, error) {
	if err := e.prepare(peers); err != nil {
		return nil, e.explainSetup(err)
	}
	offers := make(map[int]transport.Address, len(peers))
	for _, l := range e.links {
		l.local = connectionInfo{
			Name: e.name, Port: e.port, GID: e.gid, ReadsServed: e.device.ReadsServed,
			QueuePair: l.qp.Number, Sequence: rand.Uint32N(1 << 24),
			Memory: verbs.Address(e.memory), StrictKey: e.strictKeys.Remote, RelaxedKey: e.keys.Remote,
			Buffers: verbs.Address(l.buffers), BuffersKey: e.linkKeys.Remote,
		}
		offer, err := json.Marshal(l.local)
		if err != nil {
			return nil, err
		}
		offers[l.peer] = offer
	}
	return offers, nil
}

// prepare makes a link for each peer, with all its slots posted.
func (e *endpoint) prepare(peers []int) (err error) {
	if err := e.pin(len(peers)); err != nil {
		return err
	}
	if e.cfg.Sleeps {
		e.events, err = e.device.EnableEvents()
		if err != nil {
			return err
		}
	}
	e.byRank, e.active = make([]*link, e.cfg.Ranks), make([]*link, 0, len(peers))
	// A completion queue can hold every request of its links, so it cannot overflow.
	const perLink = sendDepth + slots
	linksPerQueue := max(e.device.MaxCompletions/perLink, 1)
	for i, peer := range peers {
		if i%linksPerQueue == 0 {
			queue, err := e.device.NewCompletionQueue(min(linksPerQueue, len(peers)-i) * perLink)
			if err != nil {
				return err
			}
			e.queues = append(e.queues, queue)
		}
		qp, err := e.device.NewQueuePair(verbs.QueuePairConfig{
			Completions: e.queues[len(e.queues)-1], SendDepth: sendDepth, ReceiveDepth: slots,
			Port: uint8(e.choice.Port), PKeyIndex: uint16(e.choice.PKeyIndex),
		})
		if err != nil {
			return err
		}
		l := newLink(e, peer, i, qp)
		e.links, e.byRank[peer] = append(e.links, l), l
		l.repost()
	}
	return e.err
}

// Connect sends nothing. A packet for a peer that has yet to connect would be dropped and sent
// again, and show in the port's error counters.
func (e *endpoint) Connect(peers map[int]transport.Address) error {
	started, mtu := time.Now(), e.port.MTU
	for i, l := range e.links {
		if e.cfg.Timeout > 0 && time.Since(started) > e.cfg.Timeout {
			return fmt.Errorf("%s connected to only %d of %d peers in %v: raise --timeout", e.name, i, len(e.links),
				e.cfg.Timeout)
		}
		if err := l.connect(peers[l.peer]); err != nil {
			return &transport.PeerError{Peer: l.peer, Err: err}
		}
		mtu = min(mtu, l.remote.MTU)
	}
	e.choice.MTU, e.connected = mtu, true
	return nil
}

func (l *link) connect(offer transport.Address) error {
	if err := json.Unmarshal(offer, &l.remote); err != nil {
		return fmt.Errorf("it offered no RDMA address: %w", err)
	}
	route, err := l.owner.route(l.local, l.remote)
	if err != nil {
		return err
	}
	if err := l.qp.Connect(route); err != nil {
		return fmt.Errorf("%v cannot connect to %v (%w): %s", l.local, l.remote, err, l.pathAdvice())
	}
	return nil
}

// route chooses the queue pair's attributes. Both ends compute the same ones.
func (e *endpoint) route(local, remote connectionInfo) (verbs.Route, error) {
	if local.Ethernet != remote.Ethernet {
		return verbs.Route{}, fmt.Errorf("%v cannot connect to %v, since one is InfiniBand and the other RoCE: "+
			"choose ports of one kind with --device", local, remote)
	}
	if local.GID.Is4() != remote.GID.Is4() {
		return verbs.Route{}, fmt.Errorf("%v cannot connect to %v, since one GID is IPv4 and the other IPv6: "+
			"leave out --gid-index, or give both interfaces an address of one family", local, remote)
	}
	sameSubnet := netip.PrefixFrom(local.GID, 64).Contains(remote.GID)
	byHand := e.network.GIDIndex != nil || e.network.TrafficClass != 0
	return verbs.Route{
		QueuePair: remote.QueuePair, LID: remote.LID, GID: remote.GID.As16(), GIDIndex: uint8(e.choice.GIDIndex),
		Global:       local.Ethernet || local.NeedsGRH || remote.NeedsGRH || !sameSubnet || byHand,
		ServiceLevel: uint8(e.network.ServiceLevel), TrafficClass: uint8(e.network.TrafficClass),
		MTU:          min(local.MTU, remote.MTU),
		SendSequence: local.Sequence, ReceiveSequence: remote.Sequence,
		ReadsIssued: uint8(min(e.device.ReadsIssued, remote.ReadsServed, maxReads)),
		ReadsServed: uint8(min(local.ReadsServed, maxReads)),
		AckTimeout:  ackTimeout(e.cfg.Timeout),
	}, nil
}
