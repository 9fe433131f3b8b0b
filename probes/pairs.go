package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// osuWindow is the number of messages that osu_bw keeps in flight.
const osuWindow = 64

var latency = Probe{
	Name: "latency", Summary: "half of a ping-pong's round trip",
	Unit: results.Microseconds, SizeStep: 1, BothWays: true, Tail: true,
	Build: pingPong,
}

var multiLatency = Probe{
	Name: "multi-latency", Summary: "ping-pongs on all pairs of ranks at once, as a mean",
	Unit: results.Microseconds, SizeStep: 1, BothWays: true, Party: AllPairs, perPair: true,
	Build: pingPong,
}

func pingPong(b *Builder) {
	from, to := b.input(b.size, schedule.Noise), b.alloc(b.size)
	b.expect(to, b.size, b.partner(), 0)
	for _, sending := range []bool{b.sends(), !b.sends()} {
		if sending {
			b.send(b.partner(), from, b.size)
		} else {
			b.receive(b.partner(), to, b.size)
		}
		b.wait()
	}
}

var bandwidth = Probe{
	Name: "bandwidth", Summary: "a stream of messages from one rank to another",
	Unit: results.MBPerSecond, MinSize: 1, SizeStep: 1, Window: osuWindow,
	Build: stream,
}

var bibandwidth = Probe{
	Name: "bibandwidth", Summary: "streams both ways at once, added",
	Unit: results.MBPerSecond, MinSize: 1, SizeStep: 1, Window: osuWindow, BothWays: true,
	Build: func(b *Builder) {
		b.receiveWindow(b.partner())
		b.sendWindow(b.partner())
		b.wait()
	},
}

var messageRate = Probe{
	Name: "message-rate", Summary: "streams on all pairs of ranks at once, added",
	Unit: results.MessagesPerSecond, MinSize: 1, SizeStep: 1, Window: osuWindow, Party: AllPairs,
	Build: stream,
}

// stream is a window of messages and a 1-byte reply.
func stream(b *Builder) {
	if b.sends() {
		b.sendWindow(b.partner())
		b.wait()
		b.receive(b.partner(), b.alloc(1), 1)
	} else {
		b.receiveWindow(b.partner())
		b.wait()
		b.send(b.partner(), b.alloc(1), 1)
	}
	b.wait()
}

func (b *Builder) sends() bool  { return b.all.me < b.all.size()/2 }
func (b *Builder) partner() int { return b.all.at(b.all.size() / 2) }

// span is the length of the buffer behind a window, and place is where its i-th message lies.
func (b *Builder) span() int { return b.place(b.window-1) + b.size }

func (b *Builder) place(i int) int {
	if b.distinct {
		return i * b.size
	}
	return 0
}

func (b *Builder) sendWindow(peer int) {
	from := b.input(b.span(), schedule.Noise)
	for i := range b.window {
		b.send(peer, from+b.place(i), b.size)
	}
}

func (b *Builder) receiveWindow(peer int) {
	to := b.alloc(b.span())
	b.expect(to, b.span(), peer, 0)
	for i := range b.window {
		b.receive(peer, to+b.place(i), b.size)
	}
}
