package shm

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// end is one rank of a pair in this process, with the messages that it has sent and the peer has yet to receive.
type end struct {
	peer
	unread [][]byte
}

// The steps are enough for a shuttle's pass to wrap.
func TestMessagesKeepTheirOrderThroughBoxesAndSlots(t *testing.T) {
	const steps, mostUnread = 1_000_000, 5
	random := rand.New(rand.NewPCG(1, 2))
	mapping := make([]byte, lanesBytes+2*ringBytes(1))
	var ends [2]end
	for side := range ends {
		ends[side].mapping = mapping
		ends[side].attach(side)
	}
	wrapped := false
	for step := range steps {
		side := random.IntN(2)
		from, to := &ends[side], &ends[1-side]
		if len(from.unread) == 0 || len(from.unread) < mostUnread && random.IntN(3) == 0 {
			message := bytes.Repeat([]byte{byte(step)}, random.IntN(boxBytes+8))
			from.sends.Push(message)
			from.push(chunk)
			from.unread = append(from.unread, message)
			continue
		}
		got := make([]byte, len(from.unread[0]))
		to.receives.Push(got)
		to.pull()
		if to.pending() || to.err != nil || !bytes.Equal(got, from.unread[0]) {
			t.Fatalf("step %d: got %v, want %v: %v", step, got, from.unread[0], to.err)
		}
		from.unread = from.unread[1:]
		wrapped = wrapped || to.latest.pass == 0
	}
	if !wrapped {
		t.Error("no pass wrapped")
	}
}
