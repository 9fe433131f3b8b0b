//go:build linux && cgo

package rdma

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// hangLimit is far beyond any honest exchange, on however busy a machine.
const hangLimit = 2 * time.Minute

// guestPort puts even ranks on the guest's first device and odd ones on its second, at their IPv4 addresses.
func guestPort(rank int) *results.RDMAChoice {
	if _, err := os.Stat("/sys/class/infiniband/siw0"); err == nil {
		return &results.RDMAChoice{
			Device: fmt.Sprintf("siw%d", rank%2), Port: 1, Driver: "siw", IWARP: true, Address: fmt.Sprint("192.0.2.", 1+rank%2),
		}
	}
	return &results.RDMAChoice{Device: fmt.Sprintf("rxe%d", rank%2), Port: 1, GIDIndex: 1, Driver: "rdma_rxe"}
}

// star is ranks that one goroutine drives. Rank 0 is connected to each of the others.
type star []*endpoint

// newStar gives each rank so much memory. With no timeout, an unanswered request fails in half a second.
func newStar(t *testing.T, ranks, memory int, timeout time.Duration) star {
	t.Helper()
	return starOf(t, ranks, memory, func(cfg transport.Config) (transport.Transport, error) {
		cfg.Timeout = timeout
		return Open(cfg, guestPort(cfg.Rank), results.Network{})
	})
}

func starOf(t *testing.T, ranks, memory int, open func(transport.Config) (transport.Transport, error)) star {
	t.Helper()
	s, offers := make(star, ranks), make([]map[int]transport.Address, ranks)
	for rank := range s {
		opened, err := open(transport.Config{Rank: rank, Ranks: ranks})
		must(t, err)
		s[rank] = opened.(*endpoint)
		t.Cleanup(func() { must(t, opened.Close()) })
		_, err = opened.Allocate(memory)
		must(t, err)
		var peers []int
		for peer := range ranks {
			if (peer == 0) != (rank == 0) {
				peers = append(peers, peer)
			}
		}
		offers[rank], err = opened.Offer(peers)
		must(t, err)
	}
	connected := make(chan error, ranks)
	for rank, e := range s {
		addresses := map[int]transport.Address{}
		for peer := range offers[rank] {
			addresses[peer] = offers[peer][rank]
		}
		go func() { connected <- e.Connect(addresses) }()
	}
	var err error
	for range s {
		err = errors.Join(err, <-connected)
	}
	must(t, err)
	return s
}

// finish polls until nothing is pending on any of the ranks, or one fails.
func (s star) finish(t *testing.T) error {
	t.Helper()
	for deadline := time.Now().Add(hangLimit); time.Now().Before(deadline); {
		done := true
		for _, e := range s {
			state, err := e.Poll()
			if err != nil {
				return err
			}
			done = done && state == transport.Done
		}
		if done {
			return nil
		}
	}
	t.Fatal("the exchange hangs")
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("got the error %v, want one with %q", err, text)
		}
	}
}

// counter adds up a counter of both devices.
func counter(t *testing.T, name string) (sum int) {
	t.Helper()
	time.Sleep(20 * time.Millisecond) // the kernel keeps a reading for 12 ms
	for _, device := range []string{"rxe0", "rxe1"} {
		text, err := os.ReadFile("/sys/class/infiniband/" + device + "/ports/1/hw_counters/" + name)
		must(t, err)
		n, err := strconv.Atoi(strings.TrimSpace(string(text)))
		must(t, err)
		sum += n
	}
	return sum
}
