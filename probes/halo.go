package probes

import (
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

var halo = Probe{
	Name: "halo", Summary: "every rank swaps a face with each neighbour in a periodic 3-D grid",
	Unit: results.Microseconds, SizeStep: 1, Party: Everyone, Fenced: true,
	BusFactor: func(ranks int) float64 { return float64(len(neighbours(0, ranks))) },
	Build: func(b *Builder) {
		faces := neighbours(b.rank, b.Ranks())
		from, to := b.input(len(faces)*b.size, schedule.Noise), b.alloc(len(faces)*b.size)
		// What leaves through one face arrives through the opposite one, which is the other of its pair.
		for face := range faces {
			b.receive(faces[face^1], to+face*b.size, b.size)
			b.expect(to+face*b.size, b.size, faces[face^1], face*b.size)
		}
		for face, neighbour := range faces {
			b.send(neighbour, from+face*b.size, b.size)
		}
	},
}

// neighbours returns the rank below and the rank above in each dimension of the grid. Where a dimension has only
// one rank there are none, and where it has two they are the same.
func neighbours(rank, ranks int) []int {
	var all []int
	stride := 1
	for _, extent := range gridOf(ranks) {
		if place := rank / stride % extent; extent > 1 {
			first := rank - place*stride
			all = append(all, first+(place+extent-1)%extent*stride, first+(place+1)%extent*stride)
		}
		stride *= extent
	}
	return all
}

// gridOf returns the three factors of a number of ranks that have the least sum, the smallest first.
func gridOf(ranks int) [3]int {
	best := [3]int{1, 1, ranks}
	for x := 1; x*x*x <= ranks; x++ {
		for y := x; x*y*y <= ranks; y++ {
			if z := ranks / (x * y); x*y*z == ranks && x+y+z < best[0]+best[1]+best[2] {
				best = [3]int{x, y, z}
			}
		}
	}
	return best
}
