package matrix

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// Set is all the matrices of a result.
type Set struct {
	Scan *results.Scan
	// Hosts names every host, those without a port too.
	Hosts    []string
	Matrices []*Matrix
	// Traces holds the flows of each matrix that were traced, and not measured.
	Traces map[*Matrix][]Reading

	imported      bool
	known         map[string]bool
	trusted, lost map[string]bool
	// places finds a port. With no device, it finds a host's first.
	places map[portName]place
}

type portName struct{ host, device string }

type place struct {
	matrix *Matrix
	id     ID
}

// Of indexes a result's pairs, in time and memory that grow with their number.
func Of(r *results.Result) *Set {
	s := newSet(r)
	for i := range r.Pairs {
		pair := &r.Pairs[i]
		if m, e, ok := s.Locate(pair); ok && (pair.Error == "" || pair.HasWrongData() || m.Alive(e)) {
			// The errors that are left out are explained by the loss of a host.
			m.Readings = append(m.Readings, NewReading(e, pair))
		}
	}
	for i := range s.Scan.Traces {
		if m, e, ok := s.Locate(&s.Scan.Traces[i]); ok {
			s.Traces[m] = append(s.Traces[m], NewReading(e, &s.Scan.Traces[i]))
		}
	}
	if r.Matrix != nil && len(r.Matrix.Hosts) > 0 {
		s.addCells(r.Matrix)
	}
	for _, m := range s.Matrices {
		m.Index()
	}
	return s
}

// addCells adds an imported matrix, whose hosts have one port each. Its readings share one empty pair.
func (s *Set) addCells(imported *results.Matrix) {
	ids := make([]ID, len(imported.Hosts))
	for i, host := range imported.Hosts {
		ids[i] = s.place(host, "").id
	}
	m, empty := s.matrixOf(""), &results.Pair{}
	m.Readings = slices.Grow(m.Readings, len(imported.Cells))
	for _, c := range imported.Cells {
		m.Readings = append(m.Readings, Reading{Ends{ids[c.From], ids[c.To]}, 8 * c.BandwidthMBPerS,
			c.LatencyMicroseconds, empty})
	}
}

func newSet(r *results.Result) *Set {
	s := &Set{
		Scan: r.Scan, imported: r.Kind != results.KindCheck, Traces: map[*Matrix][]Reading{},
		known: map[string]bool{}, trusted: map[string]bool{}, lost: map[string]bool{}, places: map[portName]place{},
	}
	if s.Scan == nil {
		s.Scan = &results.Scan{}
	}
	for _, host := range s.Scan.Hosts {
		s.addHost(host)
	}
	for _, host := range s.Scan.Against {
		s.addHost(host)
		s.trusted[host] = true
	}
	for _, lost := range s.Scan.Lost {
		s.addHost(lost.Host)
		s.lost[lost.Host] = true
	}
	for _, port := range s.Scan.Ports {
		s.addHost(port.Host)
		if port.Missing == "" {
			s.addPort(port)
		}
	}
	if len(s.Scan.Ports) == 0 {
		for _, host := range s.Hosts {
			s.addPort(results.Port{Host: host})
		}
	}
	return s
}

func (s *Set) addHost(name string) {
	if !s.known[name] {
		s.known[name] = true
		s.Hosts = append(s.Hosts, name)
	}
}

func (s *Set) addPort(port results.Port) place {
	m := s.matrixOf(port.Network)
	at := place{m, ID(len(m.Ports))}
	m.Ports = append(m.Ports, Port{Port: port, Trusted: s.trusted[port.Host], Lost: s.lost[port.Host]})
	for _, name := range []portName{{port.Host, port.Device}, {port.Host, ""}} {
		if _, taken := s.places[name]; !taken {
			s.places[name] = at
		}
	}
	return at
}

func (s *Set) matrixOf(network string) *Matrix {
	for _, m := range s.Matrices {
		if m.Network == network {
			return m
		}
	}
	m := &Matrix{Network: network, Scan: s.Scan, Imported: s.imported}
	s.Matrices = append(s.Matrices, m)
	return m
}

// DeviceOf returns the name of a host's first port, or "".
func (s *Set) DeviceOf(host string) string {
	if at, found := s.places[portName{host, ""}]; found {
		return at.matrix.Ports[at.id].Device
	}
	return ""
}

// Locate returns a pair's place, and adds any port that the scan does not list.
// It returns false unless the pair is two ports of one network.
func (s *Set) Locate(pair *results.Pair) (*Matrix, Ends, bool) {
	from, to := s.place(pair.From, pair.FromPort), s.place(pair.To, pair.ToPort)
	return from.matrix, Ends{from.id, to.id}, from.matrix == to.matrix && from.id != to.id
}

func (s *Set) place(host, device string) place {
	if at, found := s.places[portName{host, device}]; found {
		return at
	}
	s.addHost(host)
	return s.addPort(results.Port{Host: host, Device: device})
}
