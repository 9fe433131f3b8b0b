package meet

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/netname"
	"github.com/mpibench/mpibench/internal/handshake"
)

// Endpoint is where a process listens.
type Endpoint struct {
	Port      int
	Addresses []netip.Addr
}

// Listen opens a port: on loopback if every process is on this host, and otherwise on all addresses.
func Listen(ports handshake.Ports, loopback bool) (net.Listener, Endpoint, error) {
	host, addresses := "", OwnAddresses()
	if loopback {
		host, addresses = "127.0.0.1", []netip.Addr{netip.MustParseAddr("127.0.0.1")}
	}
	listener, err := ports.Listen(host)
	if err != nil {
		return nil, Endpoint{}, err
	}
	bound, err := netip.ParseAddrPort(listener.Addr().String())
	return listener, Endpoint{int(bound.Port()), addresses[:min(len(addresses), maxAddresses)]}, err
}

// maxAddresses keeps a marked line within one atomic write to a pipe.
const maxAddresses = 16

// ownNetworks lists this host's addresses that others might reach, each with its subnet.
func ownNetworks() []netip.Prefix {
	var networks []netip.Prefix
	interfaces, _ := net.Interfaces() // without them, the host's name is still tried
	for _, link := range interfaces {
		if link.Flags&net.FlagUp == 0 || netname.IsContainerBridge(link.Name) {
			continue
		}
		addresses, _ := link.Addrs()
		for _, address := range addresses {
			if network, err := netip.ParsePrefix(address.String()); err == nil && network.Addr().IsGlobalUnicast() {
				networks = append(networks, network)
			}
		}
	}
	return networks
}

// OwnAddresses lists this host's addresses that others might reach.
func OwnAddresses() []netip.Addr {
	var addresses []netip.Addr
	for _, network := range ownNetworks() {
		addresses = append(addresses, network.Addr())
	}
	return addresses
}

// routes lists where to try, best first: addresses on our own subnets, the host's name, routed
// addresses, and last those that we have too.
func (e Endpoint) routes(name string, own []netip.Prefix) []string {
	if len(e.Addresses) > 0 && e.Addresses[0].IsLoopback() {
		return []string{e.Addresses[0].String()}
	}
	var near, routed, shared []string
	for _, address := range e.Addresses {
		switch {
		case slices.ContainsFunc(own, func(p netip.Prefix) bool { return p.Addr() == address }):
			shared = append(shared, address.String())
		case slices.ContainsFunc(own, func(p netip.Prefix) bool { return p.Contains(address) }):
			near = append(near, address.String())
		default:
			routed = append(routed, address.String())
		}
	}
	return slices.Concat(near, []string{name}, routed, shared)
}

// headStart is how long one route has before the next is tried beside it.
const headStart = 300 * time.Millisecond

// Dial tries every route until one proves to be the peer. The listener keeps the connection on
// which we then write, since several may get through.
func (e Endpoint) Dial(ctx context.Context, me Caller, name string, peer int) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		conn net.Conn
		err  error
	}
	routes, attempts := e.routes(name, ownNetworks()), make(chan attempt)
	var failures []string
	for begun := 0; len(failures) < len(routes); {
		if begun < len(routes) {
			address := net.JoinHostPort(routes[begun], strconv.Itoa(e.Port))
			go func() {
				conn, err := me.Dial(ctx, "tcp", address, peer)
				attempts <- attempt{conn, err}
			}()
			begun++
		}
		select {
		case <-time.After(headStart):
		case a := <-attempts:
			if a.err != nil {
				failures = append(failures, a.err.Error())
				continue
			}
			go func() {
				for range begun - len(failures) - 1 {
					if late := <-attempts; late.err == nil {
						late.conn.Close()
					}
				}
			}()
			return a.conn, me.introduce(a.conn)
		}
	}
	slices.Sort(failures)
	return nil, errors.New(strings.Join(slices.Compact(failures), "; "))
}

// Pack writes plain data as one word, for a variable, a marked line or a launcher's exchange.
func Pack[T any](value T) string {
	data, _ := json.Marshal(value) // plain data cannot fail
	return base64.RawURLEncoding.EncodeToString(data)
}

// Unpack reads what Pack wrote.
func Unpack[T any](word string) (value T, err error) {
	data, err := base64.RawURLEncoding.DecodeString(word)
	if err != nil || json.Unmarshal(data, &value) != nil {
		return value, fmt.Errorf("a launch message of %d bytes is damaged", len(word)) // it may hold the secret
	}
	return value, nil
}
