// Package rdma moves bytes over reliable-connected queue pairs, through a libibverbs that it opens at run time.
//
// A peer has one queue pair, or several that take its messages in turn. Each message is one work request, unless it
// exceeds the port's limit. Its length chooses the way:
//
//	up to 64 B    SEND into a slot, one of the receives that stay posted; the receiver copies it out
//	up to 8 KiB   as a larger one if an invitation is at hand; else WRITE into a cell, to be copied out
//	larger        WRITE into the receiver's own buffer, once the receiver has sent an invitation
//
// An invitation gives the address of a run of receives. A lone receive that fits a cell sends none,
// so that a ping-pong waits for nothing, while a stream is not copied.
//
// Every request but a one-sided one carries a header in its immediate word, and uses up a slot.
// The sender holds credits for slots, cells and invitations, so it never finds the receiver
// unready. Credits return in the headers of other traffic, or alone once half are owed.
//
// Queue pairs connect directly, from what the ranks offered each other, or through rdma_cm (meeting.go).
// iWARP needs the latter, and carries its headers in another way (iwarp.go).
package rdma
