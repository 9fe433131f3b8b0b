package health

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// Coverage says how much of a cluster was measured. A pair counts once for each direction.
type Coverage struct {
	Hosts         int `json:"hosts"`
	HostsMeasured int `json:"hosts_measured"`
	Pairs         int `json:"pairs"`
	PairsMeasured int `json:"pairs_measured"`
	Retests       int `json:"retests"`
}

// unmeasured returns the hosts that were never tried as both sender and receiver.
// Another tool's matrix may hold only one direction of each pair.
func (m *matrix) unmeasured() []int {
	sent, received := make([]bool, len(m.hosts)), make([]bool, len(m.hosts))
	for _, p := range m.paths {
		sent[p.from], received[p.to] = true, true
	}
	return m.where(func(h int) bool { return !sent[h] && !received[h] || !m.imported && sent[h] != received[h] })
}

func (m *matrix) coverage() Coverage {
	n, good := len(m.hosts), len(m.where(func(h int) bool { return m.trusted[h] }))
	c := Coverage{Hosts: n, HostsMeasured: n - len(m.unmeasured()), Pairs: n * (n - 1)}
	if good > 0 {
		c.Pairs = 2 * good * (n - good)
	}
	for _, p := range m.paths {
		if good == 0 || m.trusted[p.from] != m.trusted[p.to] {
			c.PairsMeasured++
		}
	}
	for _, r := range m.readings {
		c.Retests += int(passes(r.Retest && r.Purpose == ""))
	}
	return c
}

func (m *matrix) blameCoverage() []blame {
	hosts := slices.DeleteFunc(m.unmeasured(), func(h int) bool { return m.lost[h] || m.trusted[h] })
	if len(hosts) == 0 {
		return nil
	}
	advice := "Run again with a larger --budget."
	if len(m.hosts)-len(m.scan.Lost) < 2 || m.imported {
		advice = "Run mpibench check on them, beside a host that is up."
	}
	return []blame{{
		severity: results.SeverityWarn, code: NotCovered, hosts: hosts, advice: advice,
		message: []string{fmt.Sprintf("%s did not get measured in both directions: %s.", units.Count(len(hosts), "host"), m.list(hosts))},
	}}
}

func (m *matrix) notTested() []string {
	notes := []string{}
	note := func(holds bool, text string) {
		if holds {
			notes = append(notes, text)
		}
	}
	c := m.coverage()
	note(c.PairsMeasured < c.Pairs, fmt.Sprintf("%s of the %s directed pairs.", count(c.Pairs-c.PairsMeasured), count(c.Pairs)))
	if m.imported {
		return append(notes, "Loss, path MTU, bisection bandwidth and latency under load: an imported matrix does not hold them.")
	}
	note(len(m.scan.Against) > 0 && len(m.hosts)-len(m.scan.Against) > 1, "Every pair of new hosts: they were held against the known-good ones.")
	silent := 0
	for _, p := range m.paths {
		surveyed := slices.ContainsFunc(p.readings, func(r reading) bool { return r.Purpose == "" && r.Error == "" })
		if sent, _ := countDatagrams(p.readings); surveyed && sent == 0 {
			silent++
		}
	}
	note(silent > 0, fmt.Sprintf("Path MTU and datagram loss on %s, where no UDP got through; see --port-range.", units.Count(silent, "directed pair")))
	note(m.bisection() == nil, "Bisection bandwidth.")
	note(m.load() == nil, "Latency under load.")
	note(m.scan.MinBandwidthMbit == 0 && m.usualLineRate() == 0,
		"Whether all hosts are equally slow: their ports are virtual or report no rate. Give --min-bandwidth.")
	note(m.scan.Path == results.PathRDMA, "TCP, and any other RDMA port of each host; see --path and --device.")
	note(m.scan.Path == results.PathTCP, "RDMA: "+cmp.Or(m.scan.WhyNotRDMA, "--path was tcp")+".")
	note(m.scan.Path == results.PathTCP, "Any other interface of each host; see --interface.")
	note(m.scan.Soak == 0, "Faults that come and go; see --soak.")
	return notes
}
