package probes

import "github.com/mpibench/mpibench/results"

var incast = Probe{
	Name: "incast", Summary: "streams from all other ranks to rank 0 at once, added",
	Unit: results.MBPerSecond, MinSize: 1, SizeStep: 1, Window: osuWindow, Party: Everyone, fanIn: true,
	Build: func(b *Builder) {
		reply := b.alloc(1)
		if b.rank > 0 {
			b.sendWindow(0)
			b.wait()
			b.receive(0, reply, 1)
			return
		}
		for sender := 1; sender < b.Ranks(); sender++ {
			b.receiveWindow(sender)
		}
		b.wait()
		for sender := 1; sender < b.Ranks(); sender++ {
			b.send(sender, reply, 1)
		}
	},
}
