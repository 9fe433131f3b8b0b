// Package auto joins two transports: one for the ranks of this host, and one for the rest.
package auto

import (
	"errors"
	"maps"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/shm"
	"github.com/mpibench/mpibench/results"
)

// Driver is the auto path, which carries an application's traffic as an MPI library would.
var Driver = &transport.Driver{Path: results.PathAuto, Within: shm.Driver, Streams: true, Open: open}

func open(setup transport.Setup) (transport.Transport, error) {
	near, err := shm.Driver.Open(setup)
	if err != nil || setup.Between == nil {
		return near, err
	}
	far, err := setup.Between.Open(setup)
	if err != nil {
		return nil, err
	}
	t := &Transport{near: near, far: far, routes: make([]transport.Transport, setup.Ranks)}
	for peer, host := range setup.Hosts {
		t.routes[peer] = far
		if host == setup.Hosts[setup.Rank] {
			t.routes[peer] = near
		}
	}
	return t, nil
}

// Transport sends each message by the transport that its peer calls for.
type Transport struct {
	near, far transport.Transport
	routes    []transport.Transport // by rank
}

// Allocate implements transport.Transport. The near transport can move any memory.
func (t *Transport) Allocate(size int) ([]byte, error) { return t.far.Allocate(size) }

// Offer implements transport.Transport.
func (t *Transport) Offer(peers []int) (map[int]transport.Address, error) {
	all := map[int]transport.Address{}
	for _, part := range []transport.Transport{t.near, t.far} {
		var routed []int
		for _, peer := range peers {
			if t.routes[peer] == part {
				routed = append(routed, peer)
			}
		}
		offers, err := part.Offer(routed)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, offers)
	}
	return all, nil
}

// Connect implements transport.Transport.
func (t *Transport) Connect(peers map[int]transport.Address) error {
	for _, part := range []transport.Transport{t.near, t.far} {
		routed := maps.Clone(peers)
		maps.DeleteFunc(routed, func(peer int, _ transport.Address) bool { return t.routes[peer] != part })
		if err := part.Connect(routed); err != nil {
			return err
		}
	}
	return nil
}

// Send implements transport.Transport.
func (t *Transport) Send(peer int, buffer []byte) { t.routes[peer].Send(peer, buffer) }

// Receive implements transport.Transport.
func (t *Transport) Receive(peer int, buffer []byte) { t.routes[peer].Receive(peer, buffer) }

// Poll implements transport.Transport.
func (t *Transport) Poll() (transport.State, error) {
	near, err := t.near.Poll()
	if err != nil {
		return near, err
	}
	far, err := t.far.Poll()
	if near == transport.Done || far == transport.Moving {
		return far, err
	}
	return near, err
}

// Arm implements transport.Transport.
func (t *Transport) Arm(wakers []transport.Waker) []transport.Waker {
	return t.far.Arm(t.near.Arm(wakers))
}

// Protocols implements transport.Tunable.
func (t *Transport) Protocols(size int) []string {
	if near, ok := t.near.(transport.Tunable); ok {
		return near.Protocols(size)
	}
	return nil
}

// Use implements transport.Tunable.
func (t *Transport) Use(protocol int) {
	if near, ok := t.near.(transport.Tunable); ok {
		near.Use(protocol)
	}
}

// Traffic implements transport.Metered.
func (t *Transport) Traffic(peer int) transport.Traffic {
	if route, ok := t.routes[peer].(transport.Metered); ok {
		return route.Traffic(peer)
	}
	return transport.Traffic{}
}

// Close implements transport.Transport.
func (t *Transport) Close() error { return errors.Join(t.near.Close(), t.far.Close()) }
