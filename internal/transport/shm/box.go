package shm

import "sync/atomic"

// box is a cache line that both directions share. A slot's line crosses twice for each message, since the sender
// must first take it from the rank that is polling it. This line comes with one message and goes back with the answer.
//
// A box holds one message, which goes before the slot whose sequence it bears.
type box struct {
	// header is a slot's, with the message's order and the box's pass above it.
	header  uint64
	payload [boxBytes]byte
	_       [lineBytes]byte // some CPUs fetch lines in pairs
}

const (
	boxBytes = lineBytes - 8
	// boxOrder flips with each boxed message of one direction, and so tells which of two came first.
	boxOrder = 1 << 47
	boxPass  = boxOrder << 1
	// A line's address decides its way between two CPUs, and moves its time by a tenth.
	// So a shuttle goes on to another box now and then, and a figure does not depend on one address.
	boxCount, passesInBox = 16, 256
)

// shuttle is one rank's view of a box that the two ranks fill in turn. The one that read it last knows that it is free.
type shuttle struct {
	*box
	all *[boxCount]box
	// pass is the number of the message that the box holds next, times boxPass.
	pass   uint64
	myTurn bool
}

func newShuttle(all *[boxCount]box, myTurn bool) shuttle {
	return shuttle{box: &all[0], all: all, pass: boxPass, myTurn: myTurn}
}

func (s *shuttle) advance() {
	s.pass += boxPass
	s.box = &s.all[s.pass/boxPass/passesInBox%boxCount]
	s.myTurn = !s.myTurn
}

// shuttles are a pair's two, so that both ranks have a box when they send at once.
type shuttles struct {
	// latest is the one that was used last. An answer goes in it, since its line is in this CPU's cache.
	latest, other shuttle
	// outOrder and inOrder are the boxOrder of the next message in each direction.
	outOrder, inOrder uint64
}

func (s *shuttles) swap() { s.latest, s.other = s.other, s.latest }

func (p *peer) sendBoxed(message []byte) bool {
	if len(message) > boxBytes {
		return false
	}
	if !p.latest.myTurn {
		if !p.other.myTurn {
			return false
		}
		p.swap()
	}
	copy(p.latest.payload[:], message)
	publish(&p.latest.header, header(p.sent.slots, inline, len(message))|p.outOrder|p.latest.pass)
	p.outOrder ^= boxOrder
	p.latest.advance()
	return true
}

// nextIn returns the length of the message in a shuttle's box, if that is the next one from the peer.
func (p *peer) nextIn(s *shuttle) (length int, found bool) {
	h := atomic.LoadUint64(&s.header) ^ (p.inOrder | s.pass)
	_, length, due := unpack(h, p.taken.slots)
	return length, due && h < boxOrder
}

// receiveBoxed fills the oldest receive, if a box has its message, and reports whether it did.
func (p *peer) receiveBoxed(buffer []byte) bool {
	n, found := p.nextIn(&p.latest)
	if !found {
		n, found = p.nextIn(&p.other)
		if !found {
			return false
		}
		p.swap()
	}
	if n != len(buffer) {
		p.err = wrongLength(n, len(buffer))
	}
	copy(buffer, p.latest.payload[:n])
	p.inOrder ^= boxOrder
	p.latest.advance()
	return true
}
