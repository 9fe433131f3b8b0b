// Package engine is the one loop that runs every probe's schedule, and the one place that waits.
package engine

import (
	"sync/atomic"
	"unsafe"
)

// Pulse is an engine's sign of life, in memory that another process reads. The engine writes it with
// plain stores, since a locked one would stall on the message just sent.
type Pulse struct {
	progress, polls uint64
	_               [112]byte // engines on other CPUs must not share its cache line
}

// Read returns two counts. The first rises while bytes move, and the second while the engine waits for them.
func (p *Pulse) Read() (progress, polls uint64) {
	return atomic.LoadUint64(&p.progress), atomic.LoadUint64(&p.polls)
}

// Beat counts work that moves no bytes, such as filling a buffer, as progress.
func (p *Pulse) Beat() { p.progress++ }

// PulseBytes is the size of a Pulse.
const PulseBytes = int(unsafe.Sizeof(Pulse{}))

// Pulses returns the pulses that fill a block of shared memory.
func Pulses(memory []byte) []Pulse {
	return unsafe.Slice((*Pulse)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/PulseBytes)
}
