package shm

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/memcopy"
	"github.com/mpibench/mpibench/internal/transport"
)

const (
	// A message goes through the ring in a few chunks, so that the receiver starts before the sender ends.
	chunksInMessage    = 4
	minChunk, maxChunk = 2 << 10, 32 << 10
	maxWatched         = 4 * lineBytes
	// minDirect is the size below which a system call costs more than a second copy.
	minDirect = 8 << 10
	// turnBytes is how much one direction moves before the other has its turn.
	turnBytes = 128 << 10
)

// peer is this rank's end of a pair of lanes.
type peer struct {
	out, in         *lane
	outRing, inRing []byte
	boxes
	// sent is how far this rank has filled out, and freed is how far the peer was last seen to have taken it.
	sent, freed cursor
	// taken is how far this rank has emptied in.
	taken           cursor
	sends, receives transport.Queue
	// lent is set while the peer has yet to copy the oldest send out of this process.
	lent bool
	busy bool

	rank, pid int
	// socket carries wake-ups, and ends when the peer does.
	socket int
	bell   [16]byte
	// sleeps is set if the peer may need waking. gone is set once its socket has ended.
	sleeps, gone bool
	// reachable is set if each of the two may copy from and to the other's memory.
	reachable bool
	mapping   []byte
	err       error
}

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
	publish(&p.nextSlot().header, header(p.sent.slots, k, length)|p.seen)
	p.sent.slots++
}

func (p *peer) sendInline(message []byte) bool {
	if p.sendBoxed(message) {
		return true
	}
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
			ok = p.sendInline(message)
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
		if p.lent = p.room(p.sent.bytes); p.lent {
			*p.nextSlot().direct() = direct{source: address(message)}
			p.announce(k, len(message))
		}
		return 0, p.lent
	}
	if d := p.out.slots[(p.sent.slots-1)%slotCount].direct(); k == split && d.written == 0 {
		target := atomic.LoadUint64(&d.target)
		if target != 0 {
			half := firstHalf(len(message))
			p.copyAcross(unix.SYS_PROCESS_VM_WRITEV, message[half:], target+uint64(half))
			publish(&d.written, 1)
		}
		return 0, target != 0
	}
	if p.freed = unpackCursor(atomic.LoadUint64(&p.out.taken.value)); p.freed.slots != p.sent.slots {
		return 0, false
	}
	p.lent = false
	return len(message), true
}

// pull fills queued receives for one turn, and reports whether anything moved.
func (p *peer) pull() (moved bool) {
	for turn := 0; turn < turnBytes && !p.receives.Empty(); {
		s := &p.in.slots[p.taken.slots%slotCount]
		h, rest := atomic.LoadUint64(&s.header), p.receives.Oldest()[p.receives.Moved:]
		if p.receiveBoxed(rest) { // after the slot's header, so that a box that was filled first is seen
			moved = true
			continue
		}
		k, n, arrived := unpack(h, p.taken.slots)
		if !arrived {
			p.watchRing(len(rest))
			break
		}
		p.acknowledged = h & boxSeen
		if n > len(rest) || n < len(rest) && k != chunk {
			p.err = wrongLength(n, len(rest))
			break
		}
		switch k {
		case inline:
			copy(rest, s.payload[:n])
		case chunk:
			var place []byte
			place, p.taken.bytes = reserve(p.inRing, p.taken.bytes, n)
			memcopy.Copy(rest, place)
		case readable:
			p.copyAcross(unix.SYS_PROCESS_VM_READV, rest, s.direct().source)
		case split:
			if finished, stepped := p.pullHalf(rest, s.direct()); !finished {
				return moved || stepped
			}
		}
		p.taken.slots++
		publish(&p.in.taken.value, p.taken.pack())
		p.receives.Advance(n)
		moved, turn = true, turn+n
	}
	return moved
}

// watchRing reads the lines that a short message will land in, so that they arrive with its header and not after it.
func (p *peer) watchRing(length int) {
	if length > inlineBytes && length <= maxWatched {
		place, _ := reserve(p.inRing, p.taken.bytes, length)
		for i := 0; i < length; i += lineBytes {
			atomic.LoadUint32((*uint32)(unsafe.Pointer(&place[i])))
		}
	}
}

func (p *peer) pullHalf(buffer []byte, d *direct) (finished, stepped bool) {
	if stepped = d.target == 0; stepped {
		publish(&d.target, address(buffer))
		p.wake()
		p.copyAcross(unix.SYS_PROCESS_VM_READV, buffer[:firstHalf(len(buffer))], d.source)
	}
	return atomic.LoadUint64(&d.written) != 0, stepped
}

func wrongLength(got, want int) error {
	return fmt.Errorf("%d bytes arrived where %d were expected", got, want)
}

func firstHalf(length int) int { return length / 2 &^ (lineBytes - 1) }

func address(b []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

// copyAcross copies between local memory and an address in the peer's process.
func (p *peer) copyAcross(call uintptr, local []byte, remote uint64) {
	for len(local) > 0 && p.err == nil {
		here := unix.RemoteIovec{Base: uintptr(address(local)), Len: len(local)}
		there := unix.RemoteIovec{Base: uintptr(remote), Len: len(local)}
		n, _, errno := unix.RawSyscall6(call, uintptr(p.pid), uintptr(unsafe.Pointer(&here)), 1, uintptr(unsafe.Pointer(&there)), 1, 0)
		switch errno {
		case 0:
			local, remote = local[n:], remote+uint64(n)
		case unix.ESRCH:
			p.err = transport.ErrPeerGone
		default:
			p.err = fmt.Errorf("copying between processes: %w", errno)
		}
	}
}
