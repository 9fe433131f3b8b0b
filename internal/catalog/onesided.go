package catalog

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// These follow perftest. Both ranks lay out their memory alike, so each knows the other's offsets.

// perftestWindow is the depth of ib_write_bw's send queue.
const perftestWindow = 128

var writeLatency = &Probe{
	Name: "write-latency", Summary: "half of a ping-pong of RDMA writes, each seen by watching memory",
	Unit: results.Microseconds, MinSize: 1, SizeStep: 1, BothWays: true, Tail: true, OneSided: true,
	build: func(b *builder) {
		from, to, last := b.input(b.Size, schedule.Noise), b.alloc(b.Size), b.Size-1
		b.expect(to, last, b.partner(), 0)
		for _, writing := range []bool{b.sends(), !b.sends()} {
			if writing {
				b.add(schedule.Step{Op: schedule.Stamp, To: from + last, Length: 1})
				b.add(schedule.Step{Op: schedule.Write, Peer: b.partner(), From: from, To: to, Length: b.Size})
				b.wait()
			} else {
				b.add(schedule.Step{Op: schedule.Watch, Peer: b.partner(), To: to + last, Length: 1})
			}
		}
	},
}

var writeBandwidth = &Probe{
	Name: "write-bandwidth", Summary: "a stream of RDMA writes",
	Unit: results.MBPerSecond, MinSize: 1, SizeStep: 1, Window: perftestWindow, OneSided: true,
	build: reach(schedule.Write),
}

var readLatency = &Probe{
	Name: "read-latency", Summary: "one RDMA read, there and back",
	Unit: results.Microseconds, MinSize: 1, SizeStep: 1, Tail: true, OneSided: true,
	build: reach(schedule.Read),
}

var readBandwidth = &Probe{
	Name: "read-bandwidth", Summary: "a stream of RDMA reads",
	Unit: results.MBPerSecond, MinSize: 1, SizeStep: 1, Window: perftestWindow, OneSided: true,
	build: reach(schedule.Read),
}

// reach has the first rank write or read a window, while the second does nothing.
func reach(op schedule.Op) func(*builder) {
	return func(b *builder) {
		b.Window = max(b.Window, 1)
		from, to := b.input(b.span(), schedule.Noise), b.alloc(b.span())
		if b.sends() == (op == schedule.Read) {
			b.expect(to, b.span(), b.partner(), 0)
		}
		if !b.sends() {
			return
		}
		for i := range b.Window {
			b.add(schedule.Step{Op: op, Peer: b.partner(), From: from + b.place(i), To: to + b.place(i), Length: b.Size})
		}
		b.wait()
	}
}
