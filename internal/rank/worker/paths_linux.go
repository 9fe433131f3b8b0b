package worker

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/auto"
	"github.com/mpibench/mpibench/internal/transport/mpi"
	"github.com/mpibench/mpibench/internal/transport/rdma"
	"github.com/mpibench/mpibench/internal/transport/shm"
	"github.com/mpibench/mpibench/internal/transport/tcp"
	"github.com/mpibench/mpibench/results"
)

func (w *worker) openTransport(s *stream, reply *Reply) (transport.Transport, error) {
	if w.Path != results.PathAuto {
		return w.openPath(w.Path, s, reply)
	}
	near, err := w.openPath(results.PathShm, s, reply)
	if err != nil || w.Between == "" {
		return near, err
	}
	far, err := w.openPath(w.Between, s, reply)
	if err != nil {
		return nil, err
	}
	return auto.New(near, far, w.Rank, w.Hosts), nil
}

func (w *worker) openPath(path results.Path, s *stream, reply *Reply) (transport.Transport, error) {
	config := transport.Config{Rank: w.Rank, Ranks: len(w.Hosts), Sleeps: w.Wait != results.WaitSpin, Timeout: w.Timeout}
	switch path {
	case results.PathShm:
		return shm.New(config, w.Secret), nil
	case results.PathTCP:
		ports, err := handshake.ParsePorts(w.Network.PortRange)
		return tcp.New(config, handshake.Identity{Secret: w.Secret, From: w.Address, Device: w.Device}, ports), err
	case results.PathRDMA:
		s.rdma = new(*w.RDMA)
		return rdma.Open(config, s.rdma, w.Network)
	case results.PathMPI:
		library, err := mpi.Find("", w.Network.MPILibrary)
		if err != nil {
			return nil, err
		}
		t, about, err := mpi.Open(config, library)
		reply.MPI = &about
		return t, err
	}
	return nil, fmt.Errorf("no path is called %q", path)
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
