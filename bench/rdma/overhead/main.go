//go:build linux

// Command overhead times the RDMA transport alone: one thread plays both ranks, over the
// do-nothing libibverbs in nullverbs. "make bench-rdma-overhead" builds and runs it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma"
	"github.com/mpibench/mpibench/results"
)

const (
	messagesPerRound = 1 << 20
	targetNanos      = 50
)

// pattern is windows of messages that go back and forth. A window of one is a ping-pong.
type pattern struct {
	size, window int
	hasTarget    bool
}

var patterns = []pattern{{8, 1, true}, {8, 64, true}, {1 << 10, 1, false}, {64 << 10, 1, false}, {64 << 10, 64, false}}

type rank struct {
	transport.Transport
	memory []byte
	peer   int
}

func main() {
	rounds := flag.Int("rounds", 7, "interleaved rounds")
	pingPong := flag.Bool("ping-pong", false, "play only the 8 B ping-pong, for a profiler")
	flag.Parse()
	if *pingPong {
		patterns = patterns[:1]
	}
	if err := run(max(*rounds, 1)); err != nil {
		fmt.Fprintln(os.Stderr, "overhead:", err)
		os.Exit(2)
	}
}

func run(rounds int) error {
	runtime.LockOSThread()
	ranks, err := connect()
	if err != nil {
		return err
	}
	nanos := make([][]float64, len(patterns))
	for range rounds {
		for i, p := range patterns {
			started := threadTime()
			if err := p.play(&ranks); err != nil {
				return err
			}
			nanos[i] = append(nanos[i], float64(threadTime()-started)/messagesPerRound)
		}
	}
	fmt.Printf("\nOne send and its receive, without an adapter, in CPU time: medians of %d rounds.\n\n", rounds)
	fmt.Println("| Size | Window | Time, ns | Range, ns | Target |\n|---|---|---|---|---|")
	for i, p := range patterns {
		slices.Sort(nanos[i])
		median, verdict := nanos[i][rounds/2], ""
		if p.hasTarget && median < targetNanos {
			verdict = fmt.Sprintf("under %d: met", targetNanos)
		} else if p.hasTarget {
			verdict = fmt.Sprintf("under %d: MISSED", targetNanos)
		}
		fmt.Printf("| %s | %d | %.0f | %.0f-%.0f | %s |\n",
			units.Bytes(p.size), p.window, median, nanos[i][0], nanos[i][rounds-1], verdict)
	}
	return errors.Join(ranks[0].Close(), ranks[1].Close())
}

// threadTime is the CPU time of this thread, which other load changes far less than it does the clock.
func threadTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // this clock always exists
	return time.Duration(t.Nano())
}

func connect() (ranks [2]rank, err error) {
	var offers [2]map[int]transport.Address
	for i := range ranks {
		r := &ranks[i]
		r.peer = 1 - i
		port := &results.RDMAChoice{Device: "null0", Port: 1, Driver: "mlx5_core"}
		r.Transport, err = rdma.Open(transport.Config{Rank: i, Ranks: 2}, port, results.Network{})
		if err != nil {
			return ranks, fmt.Errorf("%w\nLD_LIBRARY_PATH must lead to the build of nullverbs.c", err)
		}
		r.memory, err = r.Allocate(1 << 20)
		if err != nil {
			return ranks, err
		}
		offers[i], err = r.Offer([]int{r.peer})
		if err != nil {
			return ranks, err
		}
	}
	return ranks, errors.Join(
		ranks[0].Connect(map[int]transport.Address{1: offers[1][0]}),
		ranks[1].Connect(map[int]transport.Address{0: offers[0][1]}))
}

// play polls each rank in turn until it is done, as the measuring loop would.
func (p pattern) play(ranks *[2]rank) (err error) {
	from, to := &ranks[0], &ranks[1]
	for range messagesPerRound / p.window {
		from, to = to, from
		for range p.window {
			from.Send(from.peer, from.memory[:p.size])
			to.Receive(to.peer, to.memory[:p.size])
		}
		sender, receiver := transport.Idle, transport.Idle
		for sender != transport.Done || receiver != transport.Done {
			if sender != transport.Done {
				sender, err = from.Poll()
			}
			if receiver != transport.Done && err == nil {
				receiver, err = to.Poll()
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
