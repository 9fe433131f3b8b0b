//go:build linux

package main

import (
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/mpibench/mpibench/bench/internal/rounds"
)

// condaGroups holds the mpi path to peer.c on Open MPI 5 and MPICH 5, and to IMB on Intel MPI.
func (b bench) condaGroups(folder string) []rounds.Group {
	installed := func(id, name string) library {
		bin := filepath.Join(folder, id, "bin")
		return library{
			id: id, name: name, mpirun: filepath.Join(bin, "mpiexec"), environment: []string{"PATH=" + bin + ":" + os.Getenv("PATH")},
			startUp: 2 * time.Second, // Open MPI 5 can take 1.5 s
		}
	}
	var groups []rounds.Group
	for _, l := range []library{installed("openmpi5", "Open MPI 5"), installed("mpich5", "MPICH 5")} {
		groups = append(groups, b.mpiAgainstPeer(l, "latency", smallLatency), b.mpiAgainstPeer(l, "large", largeMessages))
	}
	intel := installed("intel", "Intel MPI")
	intel.environment = append(intel.environment, "I_MPI_ROOT="+filepath.Join(folder, intel.id), "I_MPI_FABRICS=shm")
	againstIMB := func(w work, test string, iterations, column int) rounds.Group {
		return versus("mpi-"+w.probes[0]+"-intel", w, agreement, b.mpi(intel, w), b.imb(intel, w, test, iterations, column))
	}
	return append(groups,
		againstIMB(smallLatency, "PingPong", 500_000, 3),
		againstIMB(work{probes: []string{"bandwidth"}, sizes: []int{mib}, each: span}, "Uniband", 50, 3),
		againstIMB(work{probes: []string{"allreduce"}, sizes: []int{mib}, each: span}, "Allreduce", 2000, 5))
}

// imb reads one column, counted from 1, of one of IMB-MPI1's tests.
func (b bench) imb(l library, w work, test string, iterations, column int) rounds.Contender {
	size := w.sizes[0]
	pattern := fmt.Sprintf(`(?m)^ +%d(?: +[\d.]+){%d} +([\d.]+)`, size, column-2)
	return single("IMB "+test, rounds.Name(w.probes[0], size), pattern, asPrinted, func() (string, error) {
		power := bits.Len(uint(size)) - 1
		return b.mpirun(l, "IMB-MPI1", test, "-msglog", fmt.Sprintf("%d:%d", power, power), "-zero_size", "off",
			"-iter", strconv.Itoa(iterations), "-iter_policy", "off")
	})
}
