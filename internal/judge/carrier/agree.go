// Package carrier says which network an MPI library really used, and how much of its speed the library reached.
package carrier

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// Agree returns the carrier that most of those which could be told have in common, or nothing.
func Agree(carriers ...results.Carrier) results.Carrier {
	told := slices.DeleteFunc(slices.Clone(carriers), func(c results.Carrier) bool { return c.Network == "" })
	networks, alike := map[results.Path]int{}, map[results.Carrier]int{}
	for _, c := range told {
		networks[c.Network]++
		alike[c]++
	}
	var most results.Carrier
	for _, c := range told {
		if 2*networks[c.Network] > len(told) && alike[c] > alike[most] {
			most = c
		}
	}
	return most
}

// IsLibrary reports whether a path goes through a library that chooses the network itself.
// Every other path that mpibench measures is bare: no library's own cost is in its figures.
func IsLibrary(path results.Path) bool { return path == results.PathMPI }
