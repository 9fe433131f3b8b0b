package shm

import (
	"fmt"
	"unsafe"

	"github.com/mpibench/mpibench/internal/base/sys"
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
	turnBytes = 512 << 10
)

// peer is this rank's end of a pair of lanes.
type peer struct {
	out, in         *lane
	outRing, inRing []byte
	shuttles
	// sent is how far this rank has filled out, and freed is how far the peer was last seen to have taken it.
	sent, freed cursor
	// taken is how far this rank has emptied in.
	taken           cursor
	sends, receives transport.Queue
	// lent is set while the peer has yet to copy the oldest send out of this process.
	lent bool
	busy bool

	rank    int
	process sys.Neighbour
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

func (p *peer) pending() bool { return !p.sends.Empty() || !p.receives.Empty() }

func firstHalf(length int) int { return length / 2 &^ (lineBytes - 1) }

func address(b []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

// copyAcross copies between local memory and an address in the peer's process.
func (p *peer) copyAcross(call sys.Call, local []byte, remote uint64) {
	for len(local) > 0 && p.err == nil {
		n, errno := p.process.Copy(call, local, remote)
		switch errno {
		case 0:
			local, remote = local[n:], remote+uint64(n)
		case sys.NoProcess:
			p.err = transport.ErrPeerGone
		default:
			p.err = fmt.Errorf("copying between processes: %w", errno)
		}
	}
}
