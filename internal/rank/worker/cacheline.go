package worker

import (
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/shm"
)

// levelGap is the ratio between two cache-line times that shows the CPUs to have moved.
const levelGap = 1.8

// lineTimer times a cache line between ranks 0 and 1, whatever the launch's path. A hypervisor moves virtual CPUs
// between cores that share a cache and cores that do not, and every path within a host follows. Nil times nothing.
type lineTimer struct {
	cacheLineTransport
	peer int
}

// cacheLineTransport is what shm's transport can do.
type cacheLineTransport interface {
	transport.Transport
	TimeCacheLine(peer int) float64
}

// openLineTimer adds the timer's offer after those of the streams.
func (w *worker) openLineTimer(reply *Reply) error {
	if !w.TimesCacheLine || w.Rank > 1 {
		return nil
	}
	opened, err := shm.Driver.Open(transport.Setup{
		Config: transport.Config{Rank: w.Rank, Ranks: 2, Timeout: w.Timeout}, Identity: handshake.Identity{Secret: w.Secret},
	})
	if err != nil {
		return err
	}
	w.line = &lineTimer{opened.(cacheLineTransport), 1 - w.Rank}
	offer, err := w.line.Offer([]int{w.line.peer})
	reply.Offers = append(reply.Offers, offer)
	return err
}

func (l *lineTimer) nanoseconds() float64 {
	if l == nil {
		return 0
	}
	return l.TimeCacheLine(l.peer)
}
