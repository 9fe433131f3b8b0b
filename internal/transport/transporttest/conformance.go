// Package transporttest is the one test suite that every transport passes, with a real process for each rank.
package transporttest

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Open makes one rank's transport. It runs in that rank's process, and is usually a driver's Open.
// The setup has loopback for an address, and puts rank 1 on another host than the rest.
type Open func(transport.Setup) (transport.Transport, error)

// Run tests a transport with 2 and 3 ranks. Each rank is the calling test run again, which must reach this call.
func Run(t *testing.T, open Open) {
	if os.Getenv(rankVariable) != "" {
		serve(open)
	}
	if err := sys.Supported(); err != nil {
		t.Skip(err)
	}
	test := t.Name()
	for _, shape := range []struct {
		ranks int
		wait  results.Wait
	}{{2, results.WaitSpin}, {2, results.WaitBlock}, {3, results.WaitYield}} {
		t.Run(fmt.Sprintf("%d ranks that %s", shape.ranks, shape.wait), func(t *testing.T) {
			ranks := start(t, test, shape.ranks, shape.wait)
			for _, c := range dataCases {
				if !t.Run(c.name, func(t *testing.T) { ranks.pass(t, c.name) }) {
					return
				}
			}
			t.Run("frozen peer", func(t *testing.T) { testFrozenPeer(t, ranks) })
			t.Run("killed peer", func(t *testing.T) { testKilledPeer(t, ranks) })
		})
	}
}

// A frozen peer must never block a call, and the exchange must go on when it thaws.
func testFrozenPeer(t *testing.T, ranks job) {
	ranks[1].freeze(t)
	ranks[:1].pass(t, postToFrozen)
	ranks[1].thaw(t)
	ranks[:2].pass(t, finishAfterThaw)
}

func testKilledPeer(t *testing.T, ranks job) {
	if err := ranks[1].cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = ranks[1].cmd.Wait() // reports the kill
	ranks[0].send(t, message{Case: talkToKilled})
	if got := ranks[0].receive(t); got.Peer != 1 || !strings.Contains(got.Error, "rank 1") {
		t.Errorf("got %+v, want a PeerError for rank 1", got)
	}
}
