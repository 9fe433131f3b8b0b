package worker

import (
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

func (w *worker) openTransport(s *stream) (transport.Transport, error) {
	if w.RDMA != nil {
		s.used.RDMA = new(*w.RDMA) // each stream completes its own copy
	}
	setup := transport.Setup{
		Config: transport.Config{Rank: w.Rank, Ranks: len(w.Hosts), Sleeps: w.Wait != results.WaitSpin, Timeout: w.Timeout},
		Hosts:  w.Hosts, Network: w.Network, Used: &s.used,
		Identity: handshake.Identity{Secret: w.Secret, ID: w.Rank, From: w.Address, Device: w.Device},
	}
	switch w.Rank { // the higher rank dials
	case 0:
		setup.Identity.Fixed.Listen = w.TCPPorts[0]
	case 1:
		setup.Identity.Fixed.Dial = w.TCPPorts[1]
	}
	setup.OneSided = w.hasProbe(func(p *schedule.Probe) bool { return p.OneSided && !p.Atomic })
	setup.Unordered = s.index > 0 || !w.needsOrder()
	if w.Between != "" {
		setup.Between = paths.Find(w.Between)
	}
	return paths.Find(w.Path).Open(setup)
}

// traffic adds up the payload that has crossed an interface, which is that to and from other hosts.
func (w *worker) traffic() (total transport.Traffic) {
	for _, s := range w.streams {
		metered, ok := s.transport.(transport.Metered)
		for peer, host := range w.Hosts {
			if ok && host != w.Hosts[w.Rank] {
				total.Add(metered.Traffic(peer))
			}
		}
	}
	return total
}
