package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// These follow perftest, and through an MPI library OSU. Both ranks lay out their memory alike,
// so each knows the other's offsets.

// perftestWindow is the depth of ib_write_bw's send queue.
const perftestWindow = 128

var writeLatency = Probe{
	Name: "write-latency", Summary: "half of a ping-pong of RDMA writes, or through MPI a put and its flush",
	Unit: results.Microseconds, MinSize: 1, SizeStep: 1, BothWays: true, Tail: true,
	oneSided: true, watchesMemory: true,
	Build: func(b *Builder) {
		if b.style == schedule.Library {
			b.flushedPuts()
			return
		}
		from, to, last := b.input(b.size, schedule.Noise), b.alloc(b.size), b.size-1
		b.expect(to, last, b.partner(), 0)
		for _, writing := range []bool{b.sends(), !b.sends()} {
			if writing {
				b.add(schedule.Step{Op: schedule.Stamp, To: from + last, Length: 1})
				b.add(schedule.Step{Op: schedule.Write, Peer: b.partner(), From: from, To: to, Length: b.size})
				b.wait()
			} else {
				b.add(schedule.Step{Op: schedule.Watch, Peer: b.partner(), To: to + last, Length: 1})
			}
		}
	},
}

// flushedPuts times a put and its flush, as osu_put_latency does, since MPI lets no rank watch its memory.
// It makes two, which the figure counts as it would the two halves of a ping-pong.
func (b *Builder) flushedPuts() {
	write := oneSidedWindow(schedule.Write)
	write(b)
	b.built.Steps = append(b.built.Steps, b.built.Steps...)
}

var writeBandwidth = Probe{
	Name: "write-bandwidth", Summary: "a stream of RDMA writes",
	Unit: results.MBPerSecond, MinSize: 1, SizeStep: 1, Window: perftestWindow, oneSided: true,
	Build: oneSidedWindow(schedule.Write),
}

var readLatency = Probe{
	Name: "read-latency", Summary: "one RDMA read, there and back",
	Unit: results.Microseconds, MinSize: 1, SizeStep: 1, Tail: true, oneSided: true,
	Build: oneSidedWindow(schedule.Read),
}

var readBandwidth = Probe{
	Name: "read-bandwidth", Summary: "a stream of RDMA reads",
	Unit: results.MBPerSecond, MinSize: 1, SizeStep: 1, Window: perftestWindow, oneSided: true,
	Build: oneSidedWindow(schedule.Read),
}

var fetchAddLatency = Probe{
	Name: "fetch-add-latency", Summary: "one atomic fetch-and-add of 8 bytes, there and back",
	Unit: results.Microseconds, Tail: true, oneSided: true, atomic: true,
	Build: oneAtomic(schedule.FetchAdd),
}

var compareSwapLatency = Probe{
	Name: "compare-swap-latency", Summary: "one atomic compare-and-swap of 8 bytes, there and back",
	Unit: results.Microseconds, Tail: true, oneSided: true, atomic: true,
	Build: oneAtomic(schedule.CompareSwap),
}

// oneAtomic has the first rank operate on a word of the second. The word's size is fixed, so the probe has none.
func oneAtomic(op schedule.Op) func(*Builder) {
	const wordBytes = 8
	return func(b *Builder) {
		word, fetched := b.input(wordBytes, schedule.Noise), b.alloc(wordBytes)
		if b.sends() {
			b.expect(fetched, wordBytes, b.partner(), 0)
			b.add(schedule.Step{Op: op, Peer: b.partner(), From: word, To: fetched, Length: wordBytes})
			b.wait()
		}
	}
}

// oneSidedWindow has the first rank write or read a window, while the second does nothing.
// As in perftest, the window never drains between iterations.
func oneSidedWindow(op schedule.Op) func(*Builder) {
	return func(b *Builder) {
		if b.style == schedule.Library {
			b.built.Algorithm = "MPI_Win_create, MPI_Win_flush"
		}
		b.built.Overlaps = b.window > 1 && b.sends()
		b.window = max(b.window, 1)
		from, to := b.input(b.span(), schedule.Noise), b.alloc(b.span())
		if b.sends() == (op == schedule.Read) {
			b.expect(to, b.span(), b.partner(), 0)
		}
		if !b.sends() {
			return
		}
		for i := range b.window {
			b.add(schedule.Step{Op: op, Peer: b.partner(), From: from + b.place(i), To: to + b.place(i), Length: b.size})
		}
		b.wait()
	}
}
