//go:build linux && cgo

package rdma

import "encoding/binary"

// The sizes are the same for any number of peers, so that a pair's figures do not depend on the job.
const (
	slotBytes  = 64      // ConnectX can deliver this much inside the completion
	cellBytes  = 8 << 10 // above it, a copy costs about what an invitation does
	stageBytes = 2 << 10 // up to it, a copy at the sender costs less than waiting for the acknowledgement

	messageCredits    = 160
	cellCredits       = 4
	invitationCredits = 16
	// uncreditedSlots take the goodbye, and headers that travel alone. Each of those returns half
	// of one kind of credit, so no more than six can be under way.
	uncreditedSlots = 16
	// spareSlots may be empty and not yet posted again when their credits return.
	spareSlots = 64
	slots      = messageCredits + invitationCredits + uncreditedSlots + spareSlots

	sendDepth   = 128 // perftest's
	signalEvery = 32
	repostEvery = 16
	// doorbellEvery is the longest list of requests that the adapter is kept waiting for, as in UCX.
	doorbellEvery = 16
)

// The layout of the registered memory that a rank keeps for each link.
const (
	cellsAt       = 0
	slotsAt       = cellsAt + cellCredits*cellBytes
	stagesAt      = slotsAt + slots*slotBytes
	invitationsAt = stagesAt + cellCredits*stageBytes
	linkBytes     = (invitationsAt + invitationCredits*invitationBytes + 4095) &^ 4095
)

// kind is what a header announces.
type kind uint8

const (
	inSlot  kind = iota // a message
	inCell              // a message, in the next cell
	inPlace             // a message, in the buffer that was invited
	inviting
	crediting
	leaving
)

// credits counts what a sender may use, or what a receiver has yet to give back. Each kind has a byte of its own,
// at the place that it has in a header.
type credits uint32

const (
	oneMessage    credits = 1 << 8
	oneCell       credits = 1 << 16
	oneInvitation credits = 1 << 24

	allCredits = messageCredits*oneMessage + cellCredits*oneCell + invitationCredits*oneInvitation
)

// has takes oneMessage, oneCell or oneInvitation.
func (c credits) has(one credits) bool { return c&(0xff*one) != 0 }

// due reports whether half of any kind are owed. The sum then has the top bit of that kind's byte set.
func (c credits) due() bool {
	const topBits = 0x80 * (oneMessage + oneCell + oneInvitation)
	return (c+(topBits-allCredits/2))&topBits != 0
}

// A header is in the host's byte order, since all ranks run one binary.
func packHeader(k kind, c credits) uint32 { return uint32(k) | uint32(c) }

func unpackHeader(word uint32) (kind, credits) { return kind(word), credits(word &^ 0xff) }

// invitation says that the messages numbered from first up to end are awaited in one buffer.
type invitation struct{ first, end, address, length uint64 }

const invitationBytes = 32

func (v invitation) put(b []byte) {
	for i, field := range [...]uint64{v.first, v.end, v.address, v.length} {
		binary.NativeEndian.PutUint64(b[8*i:], field)
	}
}

func readInvitation(b []byte) invitation {
	field := func(i int) uint64 { return binary.NativeEndian.Uint64(b[8*i:]) }
	return invitation{field(0), field(1), field(2), field(3)}
}

// requestID is the ID of a work request: its link's index in the upper half, and below that a
// receive's slot, or the queue entries and the caller's operations that a send's completion ends.
type requestID uint64

const (
	receiveFlag requestID = 1 << 31
	probeFlag   requestID = 1 << 30
)

func linkID(index int) requestID { return requestID(index) << 32 }

func (t requestID) withSlot(slot uint16) requestID { return t | receiveFlag | requestID(slot) }

// ending adds to the queue entries and operations that the request's completion ends.
func (t requestID) ending(entries, operations int) requestID {
	return t + requestID(operations)<<8 + requestID(entries)
}

func (t requestID) link() int       { return int(t >> 32) }
func (t requestID) slot() uint16    { return uint16(t) }
func (t requestID) entries() int    { return int(uint8(t)) }
func (t requestID) operations() int { return int(uint8(t >> 8)) }
