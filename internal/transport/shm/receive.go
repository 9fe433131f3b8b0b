package shm

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/mpibench/mpibench/internal/base/memcopy"
	"github.com/mpibench/mpibench/internal/base/sys"
)

// pull fills queued receives for one turn, and reports whether anything moved.
func (p *peer) pull() (moved bool) {
	for turn := 0; turn < turnBytes && !p.receives.Empty(); {
		s := &p.in.slots[p.taken.slots%slotCount]
		h, rest := atomic.LoadUint64(&s.header), p.receives.Oldest()[p.receives.Moved:]
		if p.receiveBoxed(rest) { // after the slot's header, so that a box that was filled first is seen
			p.receives.Advance(len(rest))
			moved = true
			continue
		}
		k, n, arrived := unpack(h, p.taken.slots)
		if !arrived {
			p.watchRing(len(rest))
			break
		}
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
			p.copyAcross(sys.ReadAcross, rest, s.direct().source)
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
	stepped = d.target == 0
	if stepped {
		publish(&d.target, address(buffer))
		p.wake()
		p.copyAcross(sys.ReadAcross, buffer[:firstHalf(len(buffer))], d.source)
	}
	return atomic.LoadUint64(&d.written) != 0, stepped
}

func wrongLength(got, want int) error {
	return fmt.Errorf("%d bytes arrived where %d were expected", got, want)
}
