package health

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/results"
)

// ends is a direction between two hosts, as indexes into the matrix's hosts.
type ends struct{ from, to int }

func (e ends) reversed() ends { return ends{e.to, e.from} }

// reading is one measurement.
type reading struct {
	*results.Pair
	ends
}

func (r reading) mbit() float64 { return 8 * r.BandwidthMBPerS }

// path is every reading of one direction. Other load on a host or a link can only make a reading
// worse, so a path is as good as its best one.
type path struct {
	ends
	readings      []reading
	mbit, latency float64
}

func (p *path) last() reading { return p.readings[len(p.readings)-1] }

func (p *path) add(r reading) {
	p.readings = append(p.readings, r)
	p.mbit = max(p.mbit, r.mbit())
	if l := r.LatencyMicroseconds; l > 0 && (p.latency == 0 || l < p.latency) {
		p.latency = l
	}
}

// matrix is a result's pairs, indexed, and what is normal among them.
type matrix struct {
	scan     results.Scan
	imported bool
	hosts    []string
	index    map[string]int
	trusted  []bool
	lost     []bool
	ports    []results.Port
	// readings are in the order that they were made.
	readings []reading
	paths    []*path
	pathOf   map[ends]*path
	// controls are keyed by the round of the retest that each follows.
	controls map[int]reading

	// normalMbit is the bar for bandwidth. Messages quote othersMbit, the median of the paths that reach it.
	normalMbit, othersMbit float64
	groups                 partition
	latencies              latencyLevels
	uplinks                uplinks
	suspects               []*suspect
	// suspected marks each host that is a suspect itself.
	suspected []bool
}

func newMatrix(r *results.Result) *matrix {
	m := indexPairs(r)
	m.normalMbit = m.findNormalMbit()
	m.othersMbit = quantile(m.collect(func(p *path) float64 { return p.mbit * passes(p.mbit >= slow.hostLimit*m.normalMbit) }), 0.5)
	m.groups = m.findGroups()
	m.latencies = m.findLatencyLevels()
	m.uplinks = m.findUplinks()
	m.findSuspects()
	return m
}

func indexPairs(r *results.Result) *matrix {
	m := &matrix{
		imported: r.Kind != results.KindCheck,
		index:    map[string]int{}, pathOf: make(map[ends]*path, len(r.Pairs)), controls: map[int]reading{},
	}
	if r.Scan != nil {
		m.scan = *r.Scan
	}
	for _, name := range m.scan.Hosts {
		m.host(name)
	}
	for _, name := range m.scan.Against {
		h := m.host(name)
		m.trusted[h] = true
	}
	for _, lost := range m.scan.Lost {
		h := m.host(lost.Host)
		m.lost[h] = true
	}
	for _, port := range m.scan.Ports {
		h := m.host(port.Host)
		m.ports[h] = port
	}
	for i := range r.Pairs {
		m.add(reading{&r.Pairs[i], ends{m.host(r.Pairs[i].From), m.host(r.Pairs[i].To)}})
	}
	return m
}

// host returns a name's index, and adds it if it is new.
func (m *matrix) host(name string) int {
	h, known := m.index[name]
	if !known {
		h = len(m.hosts)
		m.index[name] = h
		m.hosts, m.ports = append(m.hosts, name), append(m.ports, results.Port{})
		m.trusted, m.lost = append(m.trusted, false), append(m.lost, false)
	}
	return h
}

func (m *matrix) add(r reading) {
	if r.from == r.to || r.Error != "" && (m.lost[r.from] || m.lost[r.to]) {
		return // a lost host explains its own errors
	}
	m.readings = append(m.readings, r)
	switch r.Purpose {
	case results.PurposeLoaded:
		return
	case results.PurposeControl:
		m.controls[r.Round-1] = r
	}
	p := m.pathOf[r.ends]
	if p == nil {
		p = &path{ends: r.ends}
		m.pathOf[r.ends], m.paths = p, append(m.paths, p)
	}
	p.add(r)
}

// collect returns a figure of every path that has one.
func (m *matrix) collect(figure func(*path) float64) []float64 { return figures(m.paths, figure) }

func figures[T any](items []T, figure func(T) float64) []float64 {
	var values []float64
	for _, item := range items {
		if v := figure(item); v > 0 {
			values = append(values, v)
		}
	}
	return values
}

// findNormalMbit returns what a sound pair carries: the upper quartile of what senders do with
// their better peers, so that it holds while most hosts are slow. Known-good hosts set it if they
// can. Retests are left out, since they could raise the bar that they are held to.
func (m *matrix) findNormalMbit() float64 {
	sent := make([][]float64, len(m.hosts))
	var trusted []float64
	for _, r := range m.readings {
		if r.mbit() > 0 && !r.Retest && r.Purpose == "" {
			sent[r.from] = append(sent[r.from], r.mbit())
			if m.trusted[r.from] && m.trusted[r.to] {
				trusted = append(trusted, r.mbit())
			}
		}
	}
	if len(trusted) > 0 {
		return quantile(trusted, 0.75)
	}
	return quantile(figures(sent, func(rates []float64) float64 { return quantile(rates, 0.9) }), 0.75)
}

func (m *matrix) names(hosts []int) []string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = m.hosts[h]
	}
	return names
}

// list writes hosts as a host list.
func (m *matrix) list(hosts []int) string { return hostlist.Compact(m.names(distinct(hosts))) }

// where returns the hosts that pass a test, in order.
func (m *matrix) where(keep func(host int) bool) []int {
	var hosts []int
	for h := range m.hosts {
		if keep(h) {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

func (m *matrix) cells() ([]string, []Cell) {
	order := m.where(func(int) bool { return true })
	groups := m.shownGroups()
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(uint(groups.of(a)), uint(groups.of(b))) })
	place := make([]int, len(order))
	for i, h := range order {
		place[h] = i
	}
	cells := make([]Cell, 0, len(m.paths))
	for _, p := range m.paths {
		cell := Cell{From: place[p.from], To: place[p.to], BandwidthMbit: p.mbit, LatencyMicroseconds: p.latency}
		cell.Failed = !slices.ContainsFunc(p.readings, func(r reading) bool { return r.Error == "" })
		cells = append(cells, cell)
	}
	for _, h := range m.where(func(h int) bool { return m.lost[h] }) {
		cells = append(cells, Cell{From: place[h], To: place[h], Failed: true})
	}
	return m.names(order), cells
}
