package shm

import (
	"sync/atomic"

	"github.com/mpibench/mpibench/internal/base/memcopy"
	"github.com/mpibench/mpibench/internal/base/sys"
)

// room reports whether the lane can take one more slot, and the ring be filled up to a count.
func (p *peer) room(bytes uint32) bool {
	fits := func() bool {
		return p.sent.slots-p.freed.slots < slotCount && bytes-p.freed.bytes <= uint32(len(p.outRing))
	}
	if fits() {
		return true
	}
	p.freed = unpackCursor(atomic.LoadUint64(&p.out.taken.value))
	return fits()
}

func (p *peer) nextSlot() *slot { return &p.out.slots[p.sent.slots%slotCount] }

func (p *peer) announce(k kind, length int) {
	publish(&p.nextSlot().header, header(p.sent.slots, k, length))
	p.sent.slots++
}

func (p *peer) sendInSlot(message []byte) bool {
	if !p.room(p.sent.bytes) {
		return false
	}
	copy(p.nextSlot().payload[:], message)
	p.announce(inline, len(message))
	return true
}

// push moves queued sends for one turn, and reports whether anything moved.
func (p *peer) push(large kind) (moved bool) {
	for turn := 0; turn < turnBytes && !p.sends.Empty(); {
		message := p.sends.Oldest()
		n, ok := len(message), false
		switch {
		case n <= inlineBytes:
			ok = p.sendBoxed(message) || p.sendInSlot(message)
		case n >= minDirect && large != chunk && p.reachable:
			n, ok = p.lend(message, large)
		default:
			n, ok = p.sendChunk(message)
		}
		if !ok {
			break
		}
		p.sends.Advance(n)
		moved, turn = true, turn+n
	}
	return moved
}

func (p *peer) sendChunk(message []byte) (int, bool) {
	rest := message[p.sends.Moved:]
	n := min(len(rest), max(minChunk, min(len(message)/chunksInMessage&^(lineBytes-1), maxChunk)))
	place, after := reserve(p.outRing, p.sent.bytes, n)
	if !p.room(after) {
		return 0, false
	}
	memcopy.Copy(place, rest)
	p.sent.bytes = after
	p.announce(chunk, n)
	return n, true
}

// lend takes the next step in a direct copy, if it can. The message has moved once the peer has taken its slot.
func (p *peer) lend(message []byte, k kind) (moved int, stepped bool) {
	if !p.lent {
		p.lent = p.room(p.sent.bytes)
		if p.lent {
			*p.nextSlot().direct() = direct{source: address(message)}
			p.announce(k, len(message))
		}
		return 0, p.lent
	}
	if d := p.out.slots[(p.sent.slots-1)%slotCount].direct(); k == split && d.written == 0 {
		target := atomic.LoadUint64(&d.target)
		if target != 0 {
			half := firstHalf(len(message))
			p.copyAcross(sys.WriteAcross, message[half:], target+uint64(half))
			publish(&d.written, 1)
		}
		return 0, target != 0
	}
	p.freed = unpackCursor(atomic.LoadUint64(&p.out.taken.value))
	if p.freed.slots != p.sent.slots {
		return 0, false
	}
	p.lent = false
	return len(message), true
}
