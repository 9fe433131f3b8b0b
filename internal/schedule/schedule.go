// Package schedule is the steps that a probe is made of, and the table of registered probes.
//
// A schedule is one rank's part in one iteration. It works on a single block of memory, which its
// steps address by offset, and it can run again and again without any reset.
package schedule

// Op is what a step does.
type Op int32

// The operations. Those that involve a peer only post, except Watch; Wait finishes all that was posted.
const (
	Send    Op = iota // Length bytes at From go to Peer
	Receive           // Length bytes from Peer land at To
	Wait
	Copy   // To = From
	Reduce // To = From + With, as float32

	Write // Length bytes at From go to the offset To in Peer's memory
	Read  // Length bytes at the offset From in Peer's memory land at To
	Stamp // the byte at To becomes the iteration's number
	Watch // waits until Peer has written the iteration's number to the byte at To

	// Atomic operations on the 8 bytes at the offset From in Peer's memory. These keep their value, which lands at To.
	FetchAdd
	CompareSwap

	// Compute keeps the CPU busy, in the pass that measures overlap. Otherwise it does nothing.
	Compute

	// An MPI library's own collectives over all ranks, from From to To, with root 0.
	// Length is the probe's size.
	Barrier
	Broadcast // in place, at To
	ReduceToRoot
	Allreduce
	Allgather
	ReduceScatter // rank r gets the elements from r*n/ranks up to (r+1)*n/ranks, of n
	Alltoall
	Gather
	Scatter
	Alltoallv // with the blocks of UnevenBlock, in the order of the ranks

	// Non-blocking collectives of the library's. They only post.
	StartBarrier
	StartBroadcast
	StartAllreduce
	StartAlltoall
)

// UnevenBlock returns the length of the block that one rank sends another in an uneven all-to-all. By their distance
// around the ring, blocks are in turn half as long again as size, and half as long. Each rank still sends and
// receives as many bytes as with even blocks, so a block that has no counterpart is of size, as is a rank's own.
func UnevenBlock(size, from, to, ranks int) int {
	switch distance := (to - from + ranks) % ranks; {
	case distance == 0, distance == ranks-1 && distance%2 == 1:
		return size
	case distance%2 == 1:
		return size + size/2
	}
	return size - size/2
}

// Step is one operation.
type Step struct {
	Op             Op
	Peer           int
	From, With, To int
	Length         int
}

// Schedule is what one rank does in one iteration, and how to tell that it went right.
type Schedule struct {
	Algorithm string
	Steps     []Step
	// Overlaps is set where the steps are writes or reads and then one Wait, and one iteration may run into the next.
	// As many operations as one iteration has are then kept under way.
	Overlaps bool
	// Memory is how many bytes the steps address.
	Memory int
	// Inputs are filled before the first iteration. Outputs must then hold after each one.
	Inputs, Outputs []Region
	// Beat, if it is set, is called as Fill and Check go, since gigabytes take them longer than a watchdog waits.
	Beat func()
}

// Traffic returns the bytes that the steps send, receive, write and read.
func (s *Schedule) Traffic() (bytes int64) {
	for _, step := range s.Steps {
		if step.Op == Send || step.Op == Receive || step.Op == Write || step.Op == Read {
			bytes += int64(step.Length)
		}
	}
	return bytes
}
