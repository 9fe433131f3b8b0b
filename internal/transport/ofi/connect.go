//go:build linux && cgo

package ofi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/ofi/libfabric"
)

// offer is what a rank tells its peers.
type offer struct {
	Provider   string
	Name       []byte
	MaxMessage int
	Process    process
}

type peer struct {
	rank    int
	address libfabric.Address
	// maxMessage is the longest message that both ends allow. A longer one goes in pieces.
	maxMessage int
	// sent and received count messages, for their tags.
	sent, received uint32
	// pid is 0 unless this rank can see the peer's process.
	pid     int
	traffic transport.Traffic
}

// Offer implements transport.Transport.
func (e *endpoint) Offer(peers []int) (map[int]transport.Address, error) {
	name, err := e.library.Name()
	if err != nil {
		return nil, e.explain(err)
	}
	address, err := json.Marshal(offer{e.info.Provider, name, e.info.MaxMessage, thisProcess()})
	offers := make(map[int]transport.Address, len(peers))
	for _, rank := range peers {
		offers[rank] = address
	}
	return offers, err
}

// Connect implements transport.Transport.
func (e *endpoint) Connect(peers map[int]transport.Address) error {
	ranks := slices.Sorted(maps.Keys(peers))
	for _, rank := range ranks {
		if err := e.addPeer(rank, peers[rank]); err != nil {
			return &transport.PeerError{Peer: rank, Err: err}
		}
	}
	if err := e.library.StartProgress(); err != nil {
		return err
	}
	if err := e.greet(ranks); err != nil {
		return err
	}
	e.unlinkRegion()
	return nil
}

// unlinkRegion removes the file that the shm provider keeps an endpoint in, which a killed rank would leave behind.
// Every peer has mapped it by the end of the greeting.
func (e *endpoint) unlinkRegion() {
	name, _ := e.library.Name() // Offer has read it already
	if file, found := bytes.CutPrefix(name, []byte("fi_shm://")); found {
		_ = os.Remove(filepath.Join("/dev/shm", unix.ByteSliceToString(file))) // Close tries again
	}
}

func (e *endpoint) addPeer(rank int, address transport.Address) error {
	var theirs offer
	if err := json.Unmarshal(address, &theirs); err != nil {
		return err
	}
	if theirs.Provider != e.info.Provider {
		return fmt.Errorf("its libfabric gave it the provider %s, and this rank has %s; "+
			"name one in full with --provider, or install one version on all hosts", theirs.Provider, e.info.Provider)
	}
	inserted, err := e.library.Insert(theirs.Name)
	if err != nil {
		return e.explain(err)
	}
	e.peers[rank] = &peer{
		rank: rank, address: inserted, pid: theirs.Process.visiblePID(),
		maxMessage: max(min(theirs.MaxMessage, e.info.MaxMessage), 1),
	}
	return nil
}

// greet exchanges an empty message with each peer. Providers connect when they first send, and that
// must be neither timed nor left to wait for ever.
func (e *endpoint) greet(ranks []int) error {
	var sleeper sys.Sleeper
	deadline := sys.Now() + e.config.Timeout
	// Each rank starts with its neighbours, so that the oldest operations match even if the queues are short.
	above, _ := slices.BinarySearch(ranks, e.config.Rank)
	order := slices.Concat(ranks[above:], ranks[:above])
	for i, rank := range order {
		e.Receive(order[len(order)-1-i], e.nothing)
		e.Send(rank, e.nothing)
	}
	for {
		state, err := e.Poll()
		if err != nil || state == transport.Done {
			return err
		}
		if sys.Now() > deadline {
			return &transport.PeerError{Peer: e.awaited()[0].rank, Err: fmt.Errorf(
				"libfabric's %s provider on %s could not exchange a message with it in %v",
				e.info.Provider, e.info.Domain, e.config.Timeout)}
		}
		if state == transport.Idle {
			sleeper.Sleep(nil, nap)
		}
	}
}
