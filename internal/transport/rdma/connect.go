//go:build linux && cgo

package rdma

import (
	"cmp"
	cryptorand "crypto/rand"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
	"github.com/mpibench/mpibench/results"
)

// maxReads is the largest power of two that the 8-bit counts of reads can hold.
const maxReads = 128

// connectionInfo is what one end of a link tells the other, so that it can connect and address its memory.
type connectionInfo struct {
	Name string // DEVICE:PORT
	verbs.Port
	IWARP               bool
	Address             netip.Addr
	QueuePair, Sequence uint32
	ReadsServed         int
	// ListenPort and Token are for rdma_cm.
	ListenPort uint16      `json:",omitempty"`
	Token      verbs.Token `json:",omitzero"`

	Memory, Buffers                   uint64
	StrictKey, RelaxedKey, BuffersKey uint32
}

func (c connectionInfo) String() string {
	if c.Ethernet {
		return fmt.Sprintf("%s (%s)", c.Name, c.Address)
	}
	return fmt.Sprintf("%s (LID %d)", c.Name, c.LID)
}

func (c connectionInfo) kind() string {
	switch {
	case c.IWARP:
		return results.PortIWARP
	case c.Ethernet:
		return results.PortRoCE
	}
	return results.PortInfiniBand
}

func (e *endpoint) Offer(peers []int) (map[int]transport.Address, error) {
	if err := e.prepare(peers); err != nil {
		return nil, e.explainSetup(err)
	}
	e.choice.Tuning = e.tuning()
	listenPort, err := e.prepareManager(peers)
	if err != nil {
		return nil, err
	}
	offers := make(map[int]transport.Address, len(peers))
	for links := range slices.Chunk(e.links, e.queuePairs()) {
		var infos []connectionInfo
		for _, l := range links {
			l.local = connectionInfo{
				Name: e.name, Port: e.port, IWARP: e.device.IWARP, Address: e.address, ReadsServed: e.device.ReadsServed,
				QueuePair: l.qp.Number, Sequence: rand.Uint32N(1 << 24),
				Memory: verbs.Address(e.memory), StrictKey: e.strictKeys.Remote, RelaxedKey: e.keys.Remote,
				Buffers: verbs.Address(l.buffers), BuffersKey: e.linkKeys.Remote,
			}
			if e.manager != nil {
				l.local.ListenPort = listenPort
				_, _ = cryptorand.Read(l.local.Token[:]) // it never fails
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

// prepareManager opens rdma_cm if the links need it, and listens if a peer will dial.
func (e *endpoint) prepareManager(peers []int) (listenPort uint16, err error) {
	if !e.usesManager() {
		return 0, nil
	}
	if err := e.openManager(); err != nil {
		return 0, err
	}
	if !slices.ContainsFunc(peers, func(peer int) bool { return peer > e.cfg.Rank }) {
		return 0, nil
	}
	return e.listen()
}

// prepare makes the links of each peer, side by side in e.links, with all their slots posted.
func (e *endpoint) prepare(peers []int) (err error) {
	count := len(peers) * e.queuePairs()
	if e.device.IWARP {
		e.rewritten = make([]verbs.SendRequest, 0, e.sendQueueDepth())
	}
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
	perLink := e.sendQueueDepth() + slots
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
	err = cmp.Or(e.err, e.pinMemory())
	e.lone.Init(e.keys.Local)
	return err
}

// Connect sends no data. A packet for a peer that has yet to connect would be dropped and sent
// again, and show in the port's error counters.
func (e *endpoint) Connect(peers map[int]transport.Address) (err error) {
	if err := e.readOffers(peers); err != nil {
		return err
	}
	e.choice.MTU = e.port.MTU
	for _, l := range e.links {
		if l.route, err = e.route(l.local, l.remote); err != nil {
			return &transport.PeerError{Peer: l.peer, Err: err}
		}
		e.choice.MTU = min(e.choice.MTU, l.route.MTU)
	}
	if e.usesManager() {
		err = e.meet()
	} else {
		err = e.connectDirectly()
	}
	e.connected = err == nil
	return err
}

func (e *endpoint) connectDirectly() error {
	started := time.Now()
	for i, l := range e.links {
		if e.cfg.Timeout > 0 && time.Since(started) > e.cfg.Timeout {
			return fmt.Errorf("%s connected only %d of %d queue pairs in %v: raise --timeout", e.name, i, len(e.links),
				e.cfg.Timeout)
		}
		if err := l.connect(); err != nil {
			return &transport.PeerError{Peer: l.peer, Err: err}
		}
	}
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
	if err := l.qp.Connect(l.route); err != nil {
		return fmt.Errorf("%v cannot connect to %v (%w): %s", l.local, l.remote, err, l.pathAdvice())
	}
	return nil
}

// route chooses the queue pair's attributes. Both ends compute the same ones.
func (e *endpoint) route(local, remote connectionInfo) (verbs.Route, error) {
	if local.kind() != remote.kind() {
		return verbs.Route{}, fmt.Errorf("%v cannot connect to %v, since one is %s and the other %s: "+
			"choose ports of one kind with --device", local, remote, local.kind(), remote.kind())
	}
	if local.Address.Is4() != remote.Address.Is4() {
		return verbs.Route{}, fmt.Errorf("%v cannot connect to %v, since one address is IPv4 and the other IPv6: "+
			"leave out --gid-index, or give both interfaces an address of one family", local, remote)
	}
	sameSubnet := netip.PrefixFrom(local.Address, 64).Contains(remote.Address)
	tuning := e.choice.Tuning
	byHand := e.network.GIDIndex != nil || tuning.TrafficClass != 0 || tuning.FlowLabel != 0
	return verbs.Route{
		QueuePair: remote.QueuePair, LID: remote.LID, GID: remote.Address.As16(), GIDIndex: uint8(e.choice.GIDIndex),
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
