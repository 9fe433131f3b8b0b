// Package shm moves messages between the ranks of one host.
//
// Each pair of ranks shares one block of memory, with a lane for each direction:
//
//	lane:  | taken | asleep | slot 0 | slot 1 | ... | ring ........................ |
//	slot:  | header: sequence, kind, length | 56 bytes |
//
// The sender fills a slot and then stores its header, so the line that announces a small message also
// carries it. The receiver reads the header before anything that it announces, and stores how much it has
// taken only after it has finished reading. The sender looks at that count only when the lane seems full.
//
// A tiny message that has an answer goes through a box, which is quicker: see box.
//
// A longer message is copied through the ring in chunks, a slot for each, so that both ranks copy at once.
// Or it is copied once, by the kernel, which wins where the two CPUs share no cache.
package shm

import (
	"math/bits"
	"unsafe"
)

const (
	lineBytes   = 64
	slotCount   = 512
	inlineBytes = lineBytes - 8
)

// word is a value alone on a pair of cache lines, which some CPUs fetch together.
type word struct {
	value uint64
	_     [2*lineBytes - 8]byte
}

// lane is the shared state of one direction. Its ring follows all lanes.
type lane struct {
	// taken is written by the receiver: slots in its low half, and ring bytes in its high half. Both wrap.
	taken word
	// asleep is set by the receiver before it sleeps, and cleared by whoever wakes it.
	asleep word
	// boxes are those of one shuttle, which serves both directions.
	boxes [boxCount]box
	// ball is for timing a cache line.
	ball  word
	slots [slotCount]slot
}

type slot struct {
	header  uint64
	payload [inlineBytes]byte
}

// kind is what a slot announces.
type kind uint64

const (
	inline   kind = iota // the message is in the slot
	chunk                // the next part of the message is in the ring
	readable             // the receiver copies the message from the sender's memory
	split                // as readable, but the sender writes the second half meanwhile
)

// direct is the payload of a readable or split slot: addresses in the two processes.
type direct struct {
	source uint64
	// For split only. The receiver stores target, and the sender stores written when it has done its half.
	target, written uint64
}

func (s *slot) direct() *direct { return (*direct)(unsafe.Pointer(&s.payload)) }

// header packs a slot's first word. The sequence tells this lap's slot from the last one's.
func header(sequence uint32, k kind, length int) uint64 {
	return uint64(uint16(sequence+1)) | uint64(k)<<16 | uint64(length)<<18
}

func unpack(h uint64, sequence uint32) (k kind, length int, arrived bool) {
	return kind(h >> 16 & 3), int(h >> 18), uint16(h) == uint16(sequence+1)
}

// lanesBytes is where the rings start: after both lanes, on a page of any size.
const lanesBytes = (2*int(unsafe.Sizeof(lane{})) + 0xffff) &^ 0xffff

// ringBytes shares about 16 MiB among a rank's peers. It is a power of two.
func ringBytes(peers int) int {
	return min(max(16<<20>>bits.Len(uint(peers)), 4*maxChunk), 2<<20)
}

// cursor is a place in a lane.
type cursor struct{ slots, bytes uint32 }

func (c cursor) pack() uint64 { return uint64(c.slots) | uint64(c.bytes)<<32 }

func unpackCursor(v uint64) cursor { return cursor{uint32(v), uint32(v >> 32)} }

// reserve finds a chunk's place in a ring, and the count of bytes after it. Chunks never wrap.
func reserve(ring []byte, used uint32, length int) (place []byte, after uint32) {
	at := int(used) & (len(ring) - 1)
	if at+length > len(ring) {
		used += uint32(len(ring) - at)
		at = 0
	}
	return ring[at : at+length], used + uint32(length+lineBytes-1)&^(lineBytes-1)
}
