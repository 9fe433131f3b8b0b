package setup

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/results"
)

// peersOf returns the indexes of the hosts that a host connects to: all others in a small cluster, and otherwise
// those 1, 2, 4... places after it. Every host thus gets as many connections as it makes.
func peersOf(host, count int) []int {
	const few = 16
	var peers []int
	for step := 1; step < count; {
		peers = append(peers, (host+step)%count)
		if count <= few {
			step++
		} else {
			step *= 2
		}
	}
	return peers
}

type listenRequest struct {
	handshake.Identity
	Ports handshake.Ports
	// Callers is how many connections to wait for, within Limit.
	Callers int
	Limit   time.Duration
}

var listen = cluster.NewTask("listen for peers", func(_ context.Context, r listenRequest) (netip.AddrPort, error) {
	listener, err := r.Ports.Listen(r.From.String())
	if err != nil {
		return netip.AddrPort{}, err
	}
	ctx, done := context.WithTimeout(context.Background(), r.Limit) // it outlives the call
	var callers atomic.Int64
	go func() {
		defer done()
		r.Accept(ctx, listener, func(_ int, conn net.Conn) {
			conn.Close()
			if callers.Add(1) == int64(r.Callers) {
				done()
			}
		})
	}()
	return netip.ParseAddrPort(listener.Addr().String())
})

type dialRequest struct {
	handshake.Identity
	Peers map[int]netip.AddrPort
	Limit time.Duration
}

// dial returns the error for each peer that it could not connect to.
var dial = cluster.NewTask("connect to peers", func(ctx context.Context, r dialRequest) (map[int]string, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Limit)
	defer cancel()
	failures := map[int]string{}
	var mu sync.Mutex
	var dials sync.WaitGroup
	for peer, address := range r.Peers {
		dials.Go(func() {
			conn, err := r.Dial(ctx, "tcp", address.String(), peer)
			if err == nil {
				conn.Close()
				return
			}
			mu.Lock()
			defer mu.Unlock()
			failures[peer] = err.Error()
		})
	}
	dials.Wait()
	return failures, nil
})

// connect has each host open a connection to each of its peers, on the job's network.
func (v *visit) connect(ctx context.Context) {
	hosts := v.hosts()
	if len(hosts) < 2 || v.doctor.NetworkError != "" {
		return
	}
	bounded, cancel := v.withStepTimeout(ctx)
	defer cancel()
	limit := v.Timeout / 2
	identity := func(i int) handshake.Identity {
		return handshake.Identity{Secret: v.Secret, ID: i, From: hosts[i].Endpoint.Address}
	}
	addresses, listenErrs := make([]netip.AddrPort, len(hosts)), make([]error, len(hosts))
	cluster.Each(hosts, func(i int, n *cluster.Node) {
		addresses[i], listenErrs[i] = listen.Call(bounded, n,
			listenRequest{identity(i), v.Start.Ports, len(peersOf(i, len(hosts))), 3 * limit})
	})
	cluster.Each(hosts, func(i int, n *cluster.Node) {
		request := dialRequest{identity(i), map[int]netip.AddrPort{}, limit}
		for _, peer := range peersOf(i, len(hosts)) {
			if listenErrs[peer] == nil {
				request.Peers[peer] = addresses[peer]
			}
		}
		failures, err := dial.Call(bounded, n, request)
		if err != nil || ctx.Err() != nil {
			return // a lost host is recorded as such
		}
		setup := v.setups[n]
		for _, peer := range peersOf(i, len(hosts)) {
			switch name := hosts[peer].Name; {
			case hosts[peer].Err() != nil:
			case listenErrs[peer] != nil:
				setup.Unreached = append(setup.Unreached,
					results.Failure{Host: name, Error: "it cannot listen: " + withoutHost(listenErrs[peer])})
			case failures[peer] != "":
				setup.Unreached = append(setup.Unreached, results.Failure{Host: name, Error: failures[peer]})
			default:
				setup.Reached = append(setup.Reached, name)
			}
		}
	})
}

type lookupRequest struct {
	Names []string
	Limit time.Duration
}

var resolve = cluster.NewTask("resolve names", func(ctx context.Context, r lookupRequest) ([]results.Lookup, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Limit)
	defer cancel()
	lookups := make([]results.Lookup, len(r.Names))
	var calls sync.WaitGroup
	for i, name := range r.Names {
		calls.Go(func() {
			addresses, err := net.DefaultResolver.LookupHost(ctx, name)
			failure, failed := errors.AsType[*net.DNSError](err)
			lookups[i] = results.Lookup{Name: name, Addresses: addresses, TimedOut: failed && failure.IsTimeout}
		})
	}
	calls.Wait()
	return lookups, nil
})

// lookUp has each host resolve its own host name and its peers', since those are the names that MPI passes around.
func (v *visit) lookUp(ctx context.Context) {
	hosts := v.hosts()
	if len(hosts) < 2 {
		return
	}
	bounded, cancel := v.withStepTimeout(ctx)
	defer cancel()
	cluster.Each(hosts, func(i int, n *cluster.Node) {
		names := []string{v.setups[n].Hostname}
		for _, peer := range peersOf(i, len(hosts)) {
			if name := v.setups[hosts[peer]].Hostname; !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		// If the call fails, the host is recorded as lost.
		v.setups[n].Lookups, _ = resolve.Call(bounded, n, lookupRequest{names, v.Timeout / 2})
	})
}
