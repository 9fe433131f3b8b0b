//go:build linux

package main

import (
	"strings"
	"time"

	"github.com/mpibench/mpibench/bench/internal/rounds"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

const (
	mib = 1 << 20
	// span is how long a figure is timed for, except in a sweep.
	span = 300 * time.Millisecond
)

var (
	openMPI = library{id: "openmpi", name: "Open MPI", mpirun: "mpirun.openmpi", netPIPE: "NPopenmpi", startUp: 400 * time.Millisecond}
	mpich   = library{id: "mpich", name: "MPICH", mpirun: "mpirun.mpich", netPIPE: "NPmpich2", startUp: 200 * time.Millisecond}

	smallLatency   = work{probes: []string{"latency"}, sizes: []int{8}, each: span}
	largeBandwidth = work{probes: []string{"bandwidth"}, sizes: []int{mib}, each: span}
	freshBandwidth = work{probes: []string{"bandwidth"}, sizes: []int{mib}, each: span, buffers: results.BuffersRewritten}
	largeMessages  = work{probes: []string{"bandwidth", "allreduce"}, sizes: []int{mib}, each: span}

	agreement      = rounds.Within(0.1)
	closeAgreement = rounds.Within(0.05)
)

func (b bench) debianGroups() []rounds.Group {
	sweep := work{probes: []string{"latency"}, each: 25 * time.Millisecond}
	for size := 1; size <= 4*mib; size *= 2 {
		sweep.sizes = append(sweep.sizes, size)
	}
	collectives := work{probes: []string{"allreduce", "alltoall"}, sizes: []int{8, mib}, each: span / 2}
	blocks := work{probes: []string{"gather", "scatter", "alltoallv"}, sizes: []int{8, mib}, each: span / 4}
	groups := []rounds.Group{
		b.shm("shm-latency", smallLatency, rounds.Target{AtMost: 0.5}, b.ucx()),
		b.shm("shm-sweep", sweep, rounds.Target{AtMost: 1}),
		b.shm("shm-bandwidth", largeBandwidth, rounds.Target{AtLeast: 1.8}),
		b.shm("shm-bandwidth-rewritten", freshBandwidth, rounds.Target{AtLeast: 1.3}),
		b.shm("shm-collectives", collectives, rounds.Target{AtMost: 0.9}),
		b.shm("shm-blocks", blocks, rounds.Target{AtMost: 0.8}),
		b.wine(),
		b.tcp("tcp-latency", work{probes: []string{"latency"}, sizes: []int{14}, each: 2 * span}, rounds.Target{AtMost: 1}, b.sockperf()),
		b.tcp("tcp-bandwidth", work{probes: []string{"bandwidth"}, sizes: []int{mib}, each: 2 * span}, rounds.Target{AtLeast: 1}, b.iperf3()),
	}
	for _, l := range []library{openMPI, mpich} {
		groups = append(groups, b.mpiLatency(l), b.mpiAgainstPeer(l, "large", largeMessages))
		groups = append(groups, b.mpiProbes(l)...)
	}
	return groups
}

func (b bench) shm(name string, w work, target rounds.Target, others ...rounds.Contender) rounds.Group {
	peers := append(others, b.peer(openMPI.name, openMPI, w), b.peer(mpich.name, mpich, w))
	return versus(name, w, target, b.mpibench("shm, "+w.buffers.String(), w, library{}, "--path", "shm"), peers...)
}

func (b bench) tcp(name string, w work, target rounds.Target, peer rounds.Contender) rounds.Group {
	return versus(name, w, target, b.mpibench("tcp", w, library{}, "--path", "tcp"), peer)
}

func (b bench) mpi(l library, w work) rounds.Contender {
	return b.mpibench("mpi, "+l.name, w, l, "--path", "mpi", "--launcher", l.mpirun)
}

// mpiLatency holds peer.c to NetPIPE as well, since the other rows rest on it.
func (b bench) mpiLatency(l library) rounds.Group {
	netPIPE, peer := b.netPIPE("NetPIPE", l), b.peer("peer.c, "+l.name, l, smallLatency)
	group := versus("mpi-latency-"+l.id, smallLatency, agreement, b.mpi(l, smallLatency), netPIPE)
	group.Contenders = append(group.Contenders, peer)
	group.Ratios = append(group.Ratios, versus("", smallLatency, agreement, peer, netPIPE).Ratios...)
	return group
}

func (b bench) mpiAgainstPeer(l library, kind string, w work) rounds.Group {
	return versus("mpi-"+kind+"-"+l.id, w, agreement, b.mpi(l, w), b.peer("peer.c", l, w))
}

// mpiProbes holds the probes that no other row has to the same loops in peer.c.
func (b bench) mpiProbes(l library) []rounds.Group {
	sized := strings.Fields(`gather scatter alltoallv multi-latency halo incast ibroadcast iallreduce ialltoall
		write-latency read-latency write-bandwidth read-bandwidth`)
	var groups []rounds.Group
	for _, w := range []work{
		{probes: sized, sizes: []int{64 << 10}, each: span / 10},
		{probes: []string{"ibarrier"}, sizes: []int{0}, each: span / 10},
	} {
		groups = append(groups, versus("mpi-probes-"+l.id, w, closeAgreement, b.mpi(l, w), b.peer("peer.c", l, w)))
	}
	return groups
}

// versus makes a group with a row for each probe and size.
func versus(name string, w work, target rounds.Target, subject rounds.Contender, peers ...rounds.Contender) rounds.Group {
	group := rounds.Group{Name: name, Contenders: append([]rounds.Contender{subject}, peers...)}
	group.Jumpy = len(w.sizes) == 1 && w.probes[0] == "latency" || target == agreement || target == closeAgreement
	var names []string
	for _, peer := range peers {
		names = append(names, peer.Name)
	}
	for _, probe := range w.probes {
		for _, size := range w.sizes {
			ratio := rounds.Ratio{Figure: rounds.Name(probe, size), Unit: "us", Subject: subject.Name, Peers: names, Target: target}
			if info, _ := probes.Describe(probe); info.Unit == results.MBPerSecond {
				ratio.Unit, ratio.HigherIsBetter = "MB/s", true
			}
			group.Ratios = append(group.Ratios, ratio)
		}
	}
	return group
}
