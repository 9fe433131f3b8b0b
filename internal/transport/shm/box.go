package shm

import "sync/atomic"

// box is half of a cache line that both directions share. A slot's line crosses twice for each message,
// since the sender must first take it from the rank that is polling it. This line comes with one message
// and goes back with the answer.
//
// A box holds one message, which goes before the slot whose sequence it bears. It is used again only
// once some header from the peer has said that it was emptied.
type box struct {
	header  uint64
	payload [boxBytes]byte
}

const (
	boxBytes = lineBytes/2 - 8
	// boxTurn flips in a box's header with each message.
	boxTurn = 1 << 62
	// boxSeen, in any header, is the turn of the last boxed message that its writer took.
	boxSeen = boxTurn << 1
)

// boxes is one rank's view of a pair's boxes.
type boxes struct {
	outBox, inBox *box
	// turn is that of this rank's last boxed message. seen and acknowledged are its own and the peer's boxSeen.
	turn, seen, acknowledged uint64
}

func (p *peer) sendBoxed(message []byte) bool {
	if len(message) > len(p.outBox.payload) || p.acknowledged != p.turn<<1 {
		return false
	}
	p.turn ^= boxTurn
	copy(p.outBox.payload[:], message)
	publish(&p.outBox.header, header(p.sent.slots, inline, len(message))|p.turn|p.seen)
	return true
}

// receiveBoxed fills the oldest receive, if the box has its message, and reports whether it did.
func (p *peer) receiveBoxed(buffer []byte) bool {
	h := atomic.LoadUint64(&p.inBox.header)
	if h&boxTurn<<1 == p.seen {
		return false
	}
	_, n, due := unpack(h, p.taken.slots)
	if !due {
		return false
	}
	if n != len(buffer) {
		p.err = wrongLength(n, len(buffer))
	}
	copy(buffer, p.inBox.payload[:n])
	p.seen, p.acknowledged = p.seen^boxSeen, h&boxSeen
	return true
}
