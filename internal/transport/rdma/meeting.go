//go:build linux && cgo

package rdma

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
)

// addressPatience bounds each try to resolve an address. The kernel can miss a quick answer to its ARP request,
// and then looks again only at the end.
const addressPatience = 250 * time.Millisecond

// meeting connects a rank's links through rdma_cm. It dials the lower ranks while it accepts the higher ones.
//
// Each end of a link has a random token, which only the job's own channel has carried. A request must give the
// token of an end that is still awaited, and its acceptance the token of the end that dialled.
type meeting struct {
	*endpoint
	patience time.Duration
	deadline time.Time

	awaited    map[verbs.Token]*link
	underWay   map[*verbs.ID]*link
	portsTaken map[*link]int // how often the port that it dialled from was in use
	joined     map[*link]bool
}

func (l *link) dials() bool { return l.peer < l.owner.cfg.Rank }

func (e *endpoint) meet() error {
	m := &meeting{
		endpoint: e, patience: cmp.Or(e.cfg.Timeout, time.Minute),
		awaited: map[verbs.Token]*link{}, underWay: map[*verbs.ID]*link{},
		portsTaken: map[*link]int{}, joined: map[*link]bool{},
	}
	m.deadline = time.Now().Add(m.patience)
	if e.listener != nil {
		defer e.listener.Close()
	}
	for _, l := range e.links {
		if !l.dials() {
			m.awaited[l.local.Token] = l
		} else if l == e.byRank[l.peer].send { // one at a time for each peer, so that its backlog holds them
			if err := m.dial(l); err != nil {
				return &transport.PeerError{Peer: l.peer, Err: err}
			}
		}
	}
	for len(m.joined) < len(e.links) {
		if err := m.takeNotice(); err != nil {
			return err
		}
	}
	if !e.device.IWARP {
		return nil
	}
	return m.awaitGreetings()
}

func (m *meeting) takeNotice() error {
	deadline := m.deadline
	if len(m.underWay) == 0 { // a rank that dials knows why it failed, so one that only waits lets it say so first
		deadline = deadline.Add(m.patience / 10)
	}
	notice, err := m.manager.Next(deadline)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		l := m.links[slices.IndexFunc(m.links, func(l *link) bool { return !m.joined[l] })]
		return &transport.PeerError{Peer: l.peer, Err: m.explain(l, err)}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m.name, err)
	}
	if notice.Step == verbs.Requested {
		m.admit(notice)
	}
	l := m.underWay[notice.ID]
	if l == nil {
		return nil
	}
	if err := m.advance(l, notice); err != nil {
		return &transport.PeerError{Peer: l.peer, Err: err}
	}
	return nil
}

// admit matches a request with its link, and rejects a stranger's.
func (m *meeting) admit(request verbs.Notice) {
	if l := m.awaited[request.Token]; l != nil {
		delete(m.awaited, request.Token)
		m.underWay[request.ID] = l
	} else {
		request.ID.Reject()
	}
}

func (m *meeting) dial(l *link) error {
	id, err := m.bind(0)
	if err != nil {
		return err
	}
	m.underWay[id] = l
	return m.explain(l, id.ResolveAddress(l.remote.listensAt(), addressPatience))
}

func (m *meeting) redial(l *link, failed *verbs.ID) error {
	delete(m.underWay, failed)
	failed.Close()
	return m.dial(l)
}

func (c connectionInfo) listensAt() netip.AddrPort {
	return netip.AddrPortFrom(c.Address, c.ListenPort)
}

// advance takes a link's next step.
func (m *meeting) advance(l *link, n verbs.Notice) error {
	switch n.Step {
	case verbs.AddressResolved:
		if err := m.checkDevice(n.ID); err != nil {
			return err
		}
		return m.explain(l, n.ID.ResolveRoute(m.patience/2))
	case verbs.AddressFailed:
		if n.Status == -int(syscall.ETIMEDOUT) && time.Until(m.deadline) > m.patience/2 {
			return m.redial(l, n.ID)
		}
	case verbs.RouteResolved:
		return m.request(l, n.ID)
	case verbs.Requested:
		if err := m.checkDevice(n.ID); err != nil {
			return err
		}
		if err := m.ready(l, n.ID); err != nil {
			return err
		}
		return m.explain(l, n.ID.Accept(l.qp, l.route, l.remote.Token))
	case verbs.Accepted, verbs.Established:
		return m.join(l, n)
	}
	if failure, isFailure := stepFailures[n.Step]; isFailure {
		return m.explain(l, stepError(failure, n))
	}
	return nil
}

func (m *meeting) request(l *link, id *verbs.ID) error {
	err := id.Dial(l.qp, l.route, l.remote.Token, m.deadline)
	portTaken := errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, syscall.EADDRNOTAVAIL)
	if portTaken && m.portsTaken[l] < portTries {
		m.portsTaken[l]++
		return m.redial(l, id)
	}
	return m.explain(l, err)
}

// ready connects a RoCE queue pair along the path that rdma_cm found. An iWARP one is connected by the kernel.
func (m *meeting) ready(l *link, id *verbs.ID) error {
	if m.device.IWARP {
		return nil
	}
	if err := id.Follow(&l.route); err != nil {
		return m.explain(l, err)
	}
	if err := m.noteRoute(l.route); err != nil {
		return err
	}
	return l.connect()
}

// join takes a link's last step, and dials the peer's next link.
func (m *meeting) join(l *link, n verbs.Notice) error {
	delete(m.underWay, n.ID)
	m.joined[l] = true
	if !l.dials() {
		return nil
	}
	if n.Token != l.local.Token {
		return fmt.Errorf("%v was answered at %s by a process that is not of this job", l.local, l.remote.listensAt())
	}
	if n.Step == verbs.Accepted {
		if err := m.ready(l, n.ID); err != nil {
			return err
		}
		if err := n.ID.Establish(); err != nil {
			return m.explain(l, err)
		}
	} else {
		l.greet()
	}
	if m.joined[l.next] {
		return nil
	}
	return m.dial(l.next)
}

// greet keeps to a rule of iWARP: the end that accepted may not send first (RFC 5044, section 7.1.2).
func (l *link) greet() {
	l.announce(crediting, nil)
	l.readBack()
	l.signal(0)
	l.post()
}

// awaitGreetings waits until each greeting has landed. Soft-iWARP overlooks one that comes just as it accepts,
// until more arrives, so the end that dialled probes now and then.
func (m *meeting) awaitGreetings() error {
	left := slices.Clone(m.links)
	for started, nextProbe := time.Now(), 20*time.Millisecond; ; sleepBriefly() {
		m.reap()
		m.moved = false
		left = slices.DeleteFunc(left, func(l *link) bool { return l.completedLately })
		if len(left) == 0 || m.err != nil {
			return m.err
		}
		if time.Since(m.deadline) > m.patience/10 {
			return &transport.PeerError{Peer: left[0].peer, Err: m.explain(left[0], os.ErrDeadlineExceeded)}
		}
		if time.Since(started) > nextProbe {
			nextProbe *= 2
			for _, l := range left {
				if l.dials() {
					l.probe()
				}
			}
		}
	}
}
