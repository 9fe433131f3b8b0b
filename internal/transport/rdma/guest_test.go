//go:build linux && cgo

package rdma

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/transporttest"
	"github.com/mpibench/mpibench/results"
)

func TestInGuest(t *testing.T) {
	if !lab.InGuest(t) {
		return
	}
	// As on a cluster. It brings the second, relaxed registration into play.
	must(t, unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}))

	t.Run("conformance", func(t *testing.T) {
		transporttest.Run(t, func(setup transport.Setup) (transport.Transport, error) {
			setup.Timeout = 10 * time.Second // the sooner to give up on the killed peer
			setup.Used.RDMA = guestPort(setup.Rank)
			return Driver.Open(setup)
		})
	})
	t.Run("random traffic", func(t *testing.T) { testRandomTraffic(t, newStar(t, 2, randomTrafficBytes, hangLimit)) })
	t.Run("atomics", func(t *testing.T) { testAtomics(t, newStar(t, 2, 64, hangLimit)) })
	t.Run("ping-pong sends nothing else", testPingPongSendsNothingElse)
	t.Run("streams are not copied", testStreamsAreNotCopied)
	t.Run("a backlog blocks no invitation", testBacklogBlocksNoInvitation)
	t.Run("a send beyond the port's largest message", func(t *testing.T) {
		testHuge(t, func(s star) { s[0].Send(1, s[0].memory); s[1].Receive(0, s[1].memory) })
	})
	t.Run("many peers", testManyPeers)
	t.Run("no peers and no memory", func(t *testing.T) { must(t, newStar(t, 1, 0, 0).finish(t)) })
	t.Run("close", testClose)
	t.Run("rdma_cm", testManager)
	t.Run("no receiver was ever unready", func(t *testing.T) {
		if n := counter(t, "send_rnr_err"); n != 0 {
			t.Errorf("%d RNR answers", n)
		}
	})
	// After that count, since Soft-RoCE also answers RNR in the course of a huge read.
	t.Run("a read beyond the port's largest message", func(t *testing.T) {
		testHuge(t, func(s star) { s[0].Read(1, s[0].memory, 0) })
	})
	t.Run("frozen peer", testFrozenPeer)
	t.Run("bad choices", testBadChoices)
	t.Run("bad requests", testBadRequests)
	t.Run("lost link", testLostLink)
}

func noise(random *rand.Rand, buffer []byte) []byte {
	for i := range buffer {
		buffer[i] = byte(random.Uint32())
	}
	return buffer
}

const randomTrafficBytes = 16 << 20

// Sends, receives and polls interleave at random, both ways, so that invitations cross their messages.
func testRandomTraffic(t *testing.T, s star) {
	const source, messages = 32 << 10, 1500
	random := rand.New(rand.NewPCG(1, 2))
	sizes := []int{0, 1, slotBytes, slotBytes + 1, 220, 221, stageBytes, stageBytes + 1, cellBytes, cellBytes + 1, 20_000}
	var from, to [2][][]byte // by sender
	for rank, e := range s {
		noise(random, e.memory[:source])
		free, size := s[1-rank].memory[source:], 0
		for range messages {
			if random.IntN(4) == 0 {
				size = sizes[random.IntN(len(sizes))]
			}
			from[rank] = append(from[rank], e.memory[random.IntN(source-size):][:size])
			to[rank], free = append(to[rank], free[:size]), free[size:]
		}
	}
	var sent, awaited [2]int
	for min(sent[0], sent[1], awaited[0], awaited[1]) < messages {
		rank, burst := random.IntN(2), 1<<random.IntN(7)
		switch random.IntN(8) {
		case 0:
			for ; burst > 0 && sent[rank] < messages; burst-- {
				s[rank].Send(1-rank, from[rank][sent[rank]])
				sent[rank]++
			}
		case 1:
			for ; burst > 0 && awaited[rank] < messages; burst-- {
				s[1-rank].Receive(rank, to[rank][awaited[rank]])
				awaited[rank]++
			}
		default:
			_, err := s[rank].Poll()
			must(t, err)
		}
	}
	must(t, s.finish(t))
	for rank := range s {
		for i := range messages {
			if !bytes.Equal(from[rank][i], to[rank][i]) {
				t.Fatalf("message %d from rank %d, of %d bytes, is wrong", i, rank, len(from[rank][i]))
			}
		}
	}
}

// Credits travel with the replies: each message is one packet and its acknowledgement.
func testPingPongSendsNothingElse(t *testing.T) {
	const messages = 400
	s := newStar(t, 2, 4096, hangLimit)
	for _, size := range []int{8, 4096} {
		before := counter(t, "sent_pkts")
		for i := range messages {
			s[i%2].Send(1-i%2, s[i%2].memory[:size])
			s[1-i%2].Receive(i%2, s[1-i%2].memory[:size])
			must(t, s.finish(t))
		}
		// A starved guest may probe or send again once or twice.
		if packets := counter(t, "sent_pkts") - before; packets < messages || packets > 2*messages+16 {
			t.Errorf("%d messages of %d bytes took %d packets", messages, size, packets)
		}
	}
}

func testStreamsAreNotCopied(t *testing.T) {
	const window = 1024
	s := newStar(t, 2, 4096, hangLimit)
	for range window {
		s[0].Send(1, s[0].memory[:1000])
		s[1].Receive(0, s[1].memory[:1000])
	}
	must(t, s.finish(t))
	if l := s[1].links[0]; l.invitationsSent != 1 || l.cellsEmptied > cellCredits {
		t.Errorf("a window into one buffer took %d invitations and %d copies", l.invitationsSent, l.cellsEmptied)
	}
}

func testBacklogBlocksNoInvitation(t *testing.T) {
	const backlog = 2 * slots
	s := newStar(t, 2, 100_000, hangLimit)
	for range backlog {
		s[0].Send(1, nil)
	}
	_, err := s[0].Poll()
	must(t, err)
	s[0].Receive(1, s[0].memory)
	s[1].Send(0, s[1].memory)
	for deadline := time.Now().Add(hangLimit); s[1].pending > 0; {
		_, err0 := s[0].Poll()
		_, err1 := s[1].Poll()
		if err := errors.Join(err0, err1); err != nil || time.Now().After(deadline) {
			t.Fatalf("the large message did not pass the backlog: %v", err)
		}
	}
	for range backlog {
		s[1].Receive(0, nil)
	}
	must(t, s.finish(t))
}

func testHuge(t *testing.T, move func(star)) {
	const size = 8<<20 + 5
	s := newStar(t, 2, size, 10*time.Second)
	l := s[0].links[0]
	l.local.MaxMessage = min(l.local.MaxMessage, 8<<20) // later kernels allow more
	random := rand.New(rand.NewPCG(3, 4))
	for _, e := range s {
		noise(random, e.memory[:100])
		noise(random, e.memory[size-100:])
	}
	move(s)
	must(t, s.finish(t))
	if !bytes.Equal(s[0].memory, s[1].memory) {
		t.Error("the two buffers differ")
	}
}

// That is more peers than one of Soft-RoCE's completion queues can serve.
func testManyPeers(t *testing.T) {
	const ranks, size = 90, 9000
	s := newStar(t, ranks, ranks*size, hangLimit)
	sent := noise(rand.New(rand.NewPCG(5, 6)), s[0].memory[:size])
	for peer := 1; peer < ranks; peer++ {
		s[0].Send(peer, sent)
		s[peer].Receive(0, s[peer].memory[:size])
	}
	must(t, s.finish(t))
	for peer := 1; peer < ranks; peer++ {
		s[peer].Send(0, s[peer].memory[:size])
		s[0].Receive(peer, s[0].memory[peer*size:][:size])
	}
	must(t, s.finish(t))
	if !bytes.Equal(s[0].memory, bytes.Repeat(sent, ranks)) {
		t.Error("not every peer gave back what it was sent")
	}
	if perPeer := (s[0].need - ranks*size) / (ranks - 1); perPeer > 150<<10 {
		t.Errorf("each peer takes %d bytes of locked memory", perPeer)
	}
}

// A send ends as soon as it is posted, so Close must see it delivered.
func testClose(t *testing.T) {
	descriptors := func() int {
		open, err := os.ReadDir("/proc/self/fd")
		must(t, err)
		return len(open)
	}
	lab.OnGuest(t, "tc qdisc add dev va root netem delay 20ms")
	defer lab.OnGuest(t, "tc qdisc del dev va root")
	before := descriptors()
	s := newStar(t, 2, 100, hangLimit)
	const last = 100
	for i := range last {
		s[0].memory[i] = byte(i)
		s[0].Send(1, s[0].memory[i:i+1])
	}
	must(t, s[:1].finish(t))
	want := bytes.Clone(s[0].memory)
	must(t, s[0].Close())
	for i := range last {
		s[1].Receive(0, s[1].memory[i:i+1])
	}
	must(t, s[1:].finish(t))
	if !bytes.Equal(s[1].memory, want) {
		t.Errorf("received %v", s[1].memory)
	}

	s[1].Receive(0, nil)
	if err := s[1:].finish(t); !errors.Is(err, transport.ErrPeerGone) {
		t.Errorf("waiting for a peer that has left gave %v", err)
	}
	must(t, s[1].Close())
	if left := descriptors() - before; left != 0 || lockedBytes.Load() != 0 {
		t.Errorf("%d descriptors and %d locked bytes are left", left, lockedBytes.Load())
	}
}

// A frozen peer's adapter still answers probes. The watchdog must not take that for progress.
func testFrozenPeer(t *testing.T) {
	s := newStar(t, 2, 1, hangLimit)
	s[0].Receive(1, nil)
	for l, deadline := s[0].links[0], time.Now().Add(hangLimit); !l.completedLately; {
		if state, err := s[0].Poll(); state != transport.Idle || err != nil || time.Now().After(deadline) {
			t.Fatalf("waiting for a probe's answer gave %v, %v", state, err)
		}
	}
}

func testBadChoices(t *testing.T) {
	for want, choice := range map[string]results.RDMAChoice{
		"mlx5_9|no such device|mpibench fabric": {Device: "mlx5_9", Port: 1},
		"rxe0 has no port 2":                    {Device: "rxe0", Port: 2},
		"rxe0:1 has no GID at index 7":          {Device: "rxe0", Port: 1, GIDIndex: 7},
		"changed from 192.0.2.9 to 192.0.2.1":   {Device: "rxe0", Port: 1, GIDIndex: 1, GID: "::ffff:192.0.2.9"},
	} {
		_, err := Open(transport.Config{}, &choice, results.Network{})
		wantError(t, err, strings.Split(want, "|")...)
	}
}

func testBadRequests(t *testing.T) {
	for want, post := range map[string]func(s star){
		"remote access error":                           func(s star) { s[0].Write(1, s[0].memory[:8], 1<<30) },
		"local protection error":                        func(s star) { s[0].Write(1, s[1].memory, 0) },
		"a message of 7 bytes met a receive of 8":       func(s star) { s[1].Send(0, s[1].memory[:7]); s[0].Receive(1, s[0].memory[:8]) },
		"a message of 9001 bytes met a receive of 9000": func(s star) { s[0].Send(1, s[0].memory[:9001]); s[1].Receive(0, s[1].memory[:9000]) },
	} {
		s := newStar(t, 2, 10_000, hangLimit)
		post(s)
		wantError(t, s.finish(t), "rank 1", "rxe0:1", want)
	}
}

// The rank only receives, so it takes a probe to find out.
func testLostLink(t *testing.T) {
	s := newStar(t, 2, 1, 0)
	lab.OnGuest(t, "tc qdisc add dev va root netem loss 100%")
	s[0].Receive(1, nil)
	wantError(t, s.finish(t), "rank 1: rxe0:1 (192.0.2.1) got no answer from rxe1:1 (192.0.2.2)", "retry counter exceeded")
	lab.OnGuest(t, "tc qdisc del dev va root")

	s = newStar(t, 2, 1, 0)
	lab.OnGuest(t, "ip link set va down")
	s[0].Receive(1, nil)
	wantError(t, s.finish(t), "rank 1", "rxe0:1", "is down")
	_, err := Open(transport.Config{}, guestPort(0), results.Network{})
	wantError(t, err, "rxe0:1 is down", "bring its interface up")
}
