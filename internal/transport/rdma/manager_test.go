//go:build linux && cgo

package rdma

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/transporttest"
	"github.com/mpibench/mpibench/results"
)

func TestOnSoftIWARP(t *testing.T) {
	if !lab.InGuest(t, lab.SoftIWARP) {
		return
	}
	t.Run("conformance", func(t *testing.T) {
		transporttest.Run(t, func(setup transport.Setup) (transport.Transport, error) {
			setup.Used.RDMA = guestPort(setup.Rank)
			return Driver.Open(setup)
		})
	})
	t.Run("rdma_cm", testManager)
	t.Run("close", testClose)
	t.Run("frozen peer", testFrozenPeer)
	t.Run("a flush waits for the writes to land", testFlush)
	t.Run("settings", func(t *testing.T) {
		_, err := Open(transport.Config{}, guestPort(0), results.Network{RDMA: results.RDMASettings{MTU: 1024}})
		wantError(t, err, "siw0:1 is iWARP", "leave out --mtu")
		_, offer := offerTo(t, 0, results.Network{PortRange: "50007-50007"}, hangLimit)
		if offer.ListenPort != 50007 {
			t.Errorf("listens at port %d", offer.ListenPort)
		}
		choice := guestPort(0)
		choice.Address = guestPort(1).Address
		_, err = Try(*choice, results.Network{})
		wantError(t, err, "rdma_cm takes siw1:1 for the address 192.0.2.2, and not siw0:1")
	})
}

var throughManager = results.Network{RDMA: results.RDMASettings{ConnectionManager: true}}

// offerTo sets up one of two ranks, and returns what it offers to the other.
func offerTo(t *testing.T, rank int, network results.Network, timeout time.Duration) (*endpoint, connectionInfo) {
	t.Helper()
	opened, err := Open(transport.Config{Rank: rank, Ranks: 2, Timeout: timeout}, guestPort(rank), network)
	must(t, err)
	t.Cleanup(func() { must(t, opened.Close()) })
	_, err = opened.Allocate(8)
	must(t, err)
	_, err = opened.Offer([]int{1 - rank})
	must(t, err)
	e := opened.(*endpoint)
	return e, e.links[0].local
}

// connectTo starts to connect one of two ranks.
func connectTo(e *endpoint, offer connectionInfo) <-chan error {
	done := make(chan error, 1)
	go func() {
		text, _ := json.Marshal([]connectionInfo{offer})
		done <- e.Connect(map[int]transport.Address{1 - e.cfg.Rank: text})
	}()
	return done
}

// testManager runs on both kinds of guest.
func testManager(t *testing.T) {
	t.Run("three queue pairs", func(t *testing.T) {
		network := throughManager
		network.RDMA.QueuePairs, network.TrafficClass = 3, 96
		s := starOf(t, 2, randomTrafficBytes, func(cfg transport.Config) (transport.Transport, error) {
			cfg.Timeout = hangLimit
			return Open(cfg, guestPort(cfg.Rank), network)
		})
		testRandomTraffic(t, s)
		for _, e := range s {
			if used := e.choice.Tuning; !used.ConnectionManager || used.TrafficClass != 96 || used.QueuePairs != 3 {
				t.Errorf("saved %+v", used)
			}
		}
	})
	t.Run("a rank of another job is rejected", func(t *testing.T) {
		first, firstOffer := offerTo(t, 0, throughManager, hangLimit)
		second, secondOffer := offerTo(t, 1, throughManager, hangLimit)
		accepting := connectTo(first, secondOffer)
		stranger, _ := offerTo(t, 1, throughManager, hangLimit)
		stale := firstOffer
		stale.Token[0]++
		wantError(t, <-connectTo(stranger, stale), "rank 0", "192.0.2.1", "rejected")
		must(t, <-connectTo(second, firstOffer))
		must(t, <-accepting)
		late, _ := offerTo(t, 1, throughManager, hangLimit)
		wantError(t, <-connectTo(late, firstOffer), "cannot connect") // the listener is gone
	})
	t.Run("an answer from another job is refused", func(t *testing.T) {
		first, firstOffer := offerTo(t, 0, throughManager, 3*time.Second)
		second, secondOffer := offerTo(t, 1, throughManager, hangLimit)
		secondOffer.Token[0]++
		accepting := connectTo(first, secondOffer)
		wantError(t, <-connectTo(second, firstOffer), "not of this job")
		must(t, second.Close())
		wantError(t, <-accepting, "rank 1")
	})
	t.Run("silence ends at the timeout", func(t *testing.T) {
		first, firstOffer := offerTo(t, 0, throughManager, time.Second)
		second, secondOffer := offerTo(t, 1, throughManager, time.Second)
		lab.OnGuest(t, "tc qdisc add dev vb root netem loss 100%")
		defer lab.OnGuest(t, "tc qdisc del dev vb root")
		accepting := connectTo(first, secondOffer)
		wantError(t, <-connectTo(second, firstOffer), "rank 0", "cannot connect", "check the link")
		wantError(t, <-accepting, "rank 1", "got no connection", "no answer in 1s")
	})
}

func testFlush(t *testing.T) {
	s := newStar(t, 2, 4096, hangLimit)
	lab.OnGuest(t, "tc qdisc add dev va root netem delay 100ms")
	defer lab.OnGuest(t, "tc qdisc del dev va root")
	s[0].Write(1, noise(rand.New(rand.NewPCG(7, 8)), s[0].memory), 0)
	s[0].Flush(1)
	must(t, s[:1].finish(t))
	if !bytes.Equal(s[0].memory, s[1].memory) {
		t.Error("the write had not landed")
	}
}
