// Package matrix indexes the readings of a check, with one matrix for each network. It judges nothing.
package matrix

import (
	"cmp"
	"iter"
	"slices"

	"github.com/mpibench/mpibench/results"
)

// ID is a port's index in its matrix.
type ID int32

// Port is one host's place on a network.
type Port struct {
	results.Port
	// Trusted is set for a host that the user knows to be good, and Lost for one that stopped answering.
	Trusted, Lost bool
	// Class is the same for ports of the same hardware, and NormalMbit is what a sound one of them carries.
	// The judge sets both.
	Class      int
	NormalMbit float64
	// Switch is the one that it is plugged into, where that is known. The judge sets it.
	Switch string
}

// Matrix is the ports of one network, and the readings between them.
type Matrix struct {
	Network string
	Scan    *results.Scan
	// Imported is set for another tool's figures, which have no rounds and cannot be retested.
	Imported bool
	// Ports has at most one for each host.
	Ports []Port
	// SwitchesFrom says how the ports' switches are known. SwitchesAreSeen is set where the network itself said so.
	SwitchesFrom    string
	SwitchesAreSeen bool
	// RatedMbit is what the cables between the switches must let one pair carry, where their rates are known.
	RatedMbit float64
	// Readings are in the order that they were made, unless they were imported.
	Readings []Reading
	// byPath holds the readings that describe a path, sorted by their ends and then by time.
	byPath []Reading
}

// Index prepares the paths. Call it once Readings is whole.
func (m *Matrix) Index() {
	m.byPath = m.Readings
	if !m.Imported {
		m.byPath = slices.DeleteFunc(slices.Clone(m.Readings), Reading.sharesItsPorts)
	}
	slices.SortFunc(m.byPath, func(a, b Reading) int {
		if order := a.compare(b.Ends); order != 0 {
			return order
		}
		return cmp.Compare(a.Pair.Round, b.Pair.Round)
	})
}

// Discount takes the bandwidth of some readings out of their paths, of which it says nothing. Readings keeps it.
func (m *Matrix) Discount(isVoid func(Reading) bool) {
	for i, r := range m.byPath {
		if isVoid(r) {
			m.byPath[i].Mbit = 0
		}
	}
}

// Paths yields each direction that was measured.
func (m *Matrix) Paths() iter.Seq[Path] {
	return func(yield func(Path) bool) {
		for rest := m.byPath; len(rest) > 0; {
			path := firstPath(rest, rest[0].Ends)
			if !yield(path) {
				return
			}
			rest = rest[len(path):]
		}
	}
}

// Path returns the readings of one direction. It is empty if there are none.
func (m *Matrix) Path(e Ends) Path {
	first, _ := slices.BinarySearchFunc(m.byPath, e, Reading.compare)
	return firstPath(m.byPath[first:], e)
}

func firstPath(sorted []Reading, e Ends) Path {
	n := 0
	for n < len(sorted) && sorted[n].Ends == e {
		n++
	}
	return Path(sorted[:n:n])
}

// Figures returns a figure of every path that has one above zero.
func (m *Matrix) Figures(figure func(Path) float64) []float64 {
	values := make([]float64, 0, len(m.byPath))
	for p := range m.Paths() {
		if value := figure(p); value > 0 {
			values = append(values, value)
		}
	}
	return values
}

// Where returns the ports that pass a test, in order.
func (m *Matrix) Where(keep func(ID) bool) []ID {
	var ports []ID
	for port := range ID(len(m.Ports)) {
		if keep(port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// Hosts returns the names of the ports' hosts.
func (m *Matrix) Hosts(ports []ID) []string {
	names := make([]string, len(ports))
	for i, port := range ports {
		names[i] = m.Ports[port].Host
	}
	return names
}

// Alive reports whether both hosts still answered at the end.
func (m *Matrix) Alive(e Ends) bool { return !m.Ports[e.From].Lost && !m.Ports[e.To].Lost }

// NormalMbit returns what a sound path carries, which is what the slower hardware of its two ends does.
func (m *Matrix) NormalMbit(e Ends) float64 {
	return min(m.Ports[e.From].NormalMbit, m.Ports[e.To].NormalMbit)
}

// LatencyRatio returns one latency over another, less what sleeping ranks make uncertain.
func (m *Matrix) LatencyRatio(a, b float64) float64 {
	// wakeMicroseconds is how far latency varies with the scheduler alone.
	const wakeMicroseconds = 100
	if m.Scan.Wait == results.WaitBlock {
		return (a + wakeMicroseconds) / (b + wakeMicroseconds)
	}
	return a / b
}
