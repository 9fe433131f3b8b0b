package catalog

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// osuWindow is the number of messages that osu_bw keeps in flight.
const osuWindow = 64

var latency = &Probe{
	Name: "latency", Summary: "half of a ping-pong's round trip",
	Unit: results.Microseconds, SizeStep: 1, BothWays: true, Tail: true,
	build: func(b *builder) {
		from, to := b.input(b.Size, schedule.Noise), b.alloc(b.Size)
		b.expect(to, b.Size, b.partner(), 0)
		for _, sending := range []bool{b.sends(), !b.sends()} {
			if sending {
				b.send(b.partner(), from, b.Size)
			} else {
				b.receive(b.partner(), to, b.Size)
			}
			b.wait()
		}
	},
}

var bandwidth = &Probe{
	Name: "bandwidth", Summary: "a stream of messages from one rank to another",
	Unit: results.MBPerSecond, MinSize: 1, SizeStep: 1, Window: osuWindow,
	build: stream,
}

var bibandwidth = &Probe{
	Name: "bibandwidth", Summary: "streams both ways at once, added",
	Unit: results.MBPerSecond, MinSize: 1, SizeStep: 1, Window: osuWindow, BothWays: true,
	build: func(b *builder) {
		b.receiveWindow()
		b.sendWindow()
		b.wait()
	},
}

var messageRate = &Probe{
	Name: "message-rate", Summary: "streams on all pairs of ranks at once, added",
	Unit: results.MessagesPerSecond, MinSize: 1, SizeStep: 1, Window: osuWindow, Party: AllPairs,
	build: stream,
}

// stream is a window of messages and a 1-byte reply.
func stream(b *builder) {
	if b.sends() {
		b.sendWindow()
		b.wait()
		b.receive(b.partner(), b.alloc(1), 1)
	} else {
		b.receiveWindow()
		b.wait()
		b.send(b.partner(), b.alloc(1), 1)
	}
	b.wait()
}

func (b *builder) sends() bool  { return b.all.me < b.all.size()/2 }
func (b *builder) partner() int { return b.all.at(b.all.size() / 2) }

// span is the length of the buffer behind a window, and place is where its i-th message lies.
func (b *builder) span() int { return b.place(b.Window-1) + b.Size }

func (b *builder) place(i int) int {
	if b.Distinct {
		return i * b.Size
	}
	return 0
}

func (b *builder) sendWindow() {
	from := b.input(b.span(), schedule.Noise)
	for i := range b.Window {
		b.send(b.partner(), from+b.place(i), b.Size)
	}
}

func (b *builder) receiveWindow() {
	to := b.alloc(b.span())
	b.expect(to, b.span(), b.partner(), 0)
	for i := range b.Window {
		b.receive(b.partner(), to+b.place(i), b.Size)
	}
}
