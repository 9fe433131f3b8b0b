//go:build linux && cgo

package rdma

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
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
	e.choice.Tuning = e.tuning()
	offers := make(map[int]transport.Address, len(peers))
	for links := range slices.Chunk(e.links, e.queuePairs()) {
		var infos []connectionInfo
		for _, l := range links {
			l.local = connectionInfo{
				Name: e.name, Port: e.port, GID: e.gid, ReadsServed: e.device.ReadsServed,
				QueuePair: l.qp.Number, Sequence: rand.Uint32N(1 << 24),
				Memory: verbs.Address(e.memory), StrictKey: e.strictKeys.Remote, RelaxedKey: e.keys.Remote,
				Buffers: verbs.Address(l.buffers), BuffersKey: e.linkKeys.Remote,
			}
			infos = append(infos, l.local)
		}
		offer, err := json.Marshal(infos)
		if err != nil {
			return nil, err
		}
		offers[links[0].peer] = offer
	}
	return offers, nil
}

// prepare makes the links of each peer, side by side in e.links, with all their slots posted.
func (e *endpoint) prepare(peers []int) (err error) {
	count := len(peers) * e.queuePairs()
	if err := e.pinLinks(count); err != nil {
		return err
	}
	if e.cfg.Sleeps {
		e.events, err = e.device.EnableEvents()
		if err != nil {
			return err
		}
	}
	e.byRank, e.active = make([]turns, e.cfg.Ranks), make([]*link, 0, count)
	// A completion queue can hold every request of its links, so it cannot overflow.
	const perLink = sendDepth + slots
	linksPerQueue := max(e.device.MaxCompletions/perLink, 1)
	for i := range count {
		if i%linksPerQueue == 0 {
			queue, err := e.device.NewCompletionQueue(min(linksPerQueue, count-i) * perLink)
			if err != nil {
				return err
			}
			e.queues = append(e.queues, queue)
		}
		qp, err := e.newQueuePair(e.queues[len(e.queues)-1])
		if err != nil {
			return err
		}
		l := newLink(e, peers[i/e.queuePairs()], i, qp)
		e.links = append(e.links, l)
		l.repost()
	}
	for links := range slices.Chunk(e.links, e.queuePairs()) {
		for i, l := range links {
			l.next = links[(i+1)%len(links)]
		}
		first := links[0]
		e.byRank[first.peer] = turns{first, first, first}
	}
	return cmp.Or(e.err, e.pinMemory())
}

// Connect sends nothing. A packet for a peer that has yet to connect would be dropped and sent
// again, and show in the port's error counters.
func (e *endpoint) Connect(peers map[int]transport.Address) error {
	if err := e.readOffers(peers); err != nil {
		return err
	}
	started, mtu := time.Now(), e.port.MTU
	for i, l := range e.links {
		if e.cfg.Timeout > 0 && time.Since(started) > e.cfg.Timeout {
			return fmt.Errorf("%s connected only %d of %d queue pairs in %v: raise --timeout", e.name, i, len(e.links),
				e.cfg.Timeout)
		}
		if err := l.connect(); err != nil {
			return &transport.PeerError{Peer: l.peer, Err: err}
		}
		mtu = min(mtu, l.remote.MTU)
	}
	e.choice.MTU, e.connected = mtu, true
	return nil
}

// readOffers tells each link about its other end.
func (e *endpoint) readOffers(peers map[int]transport.Address) error {
	for links := range slices.Chunk(e.links, e.queuePairs()) {
		var infos []connectionInfo
		peer := links[0].peer
		if err := json.Unmarshal(peers[peer], &infos); err != nil {
			return &transport.PeerError{Peer: peer, Err: fmt.Errorf("it offered no RDMA address: %w", err)}
		}
		if len(infos) != len(links) {
			return &transport.PeerError{Peer: peer, Err: fmt.Errorf("it offered %d queue pairs", len(infos))}
		}
		for i, l := range links {
			l.remote = infos[i]
		}
	}
	return nil
}

func (l *link) connect() error {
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
	tuning := e.choice.Tuning
	byHand := e.network.GIDIndex != nil || tuning.TrafficClass != 0 || tuning.FlowLabel != 0
	return verbs.Route{
		QueuePair: remote.QueuePair, LID: remote.LID, GID: remote.GID.As16(), GIDIndex: uint8(e.choice.GIDIndex),
		Global:       local.Ethernet || local.NeedsGRH || remote.NeedsGRH || !sameSubnet || byHand,
		ServiceLevel: uint8(tuning.ServiceLevel), TrafficClass: uint8(tuning.TrafficClass),
		FlowLabel:    uint32(tuning.FlowLabel),
		MTU:          min(local.MTU, remote.MTU),
		SendSequence: local.Sequence, ReceiveSequence: remote.Sequence,
		ReadsIssued: uint8(min(e.device.ReadsIssued, remote.ReadsServed, maxReads)),
		ReadsServed: uint8(min(local.ReadsServed, maxReads)),
		AckTimeout:  ackTimeout(e.cfg.Timeout),
	}, nil
}
