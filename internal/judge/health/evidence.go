package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// wireCounters rise only when a cable, a transceiver or a port misbehaves.
var wireCounters = []string{
	"symbol_error", "link_downed", "link_error_recovery", "port_rcv_errors", "local_link_integrity_errors",
	"excessive_buffer_overrun_errors", "rx_icrc_encapsulated", "rx_errors", "tx_errors",
}

type counterKey struct{ host, device, name string }

// tally adds up the counters that have a key, and words the largest sums.
func tally(readings []reading, keyOf func(results.Counter) (counterKey, bool)) string {
	const most = 5
	sums := map[counterKey]uint64{}
	for _, r := range readings {
		for _, c := range r.Counters {
			if key, ok := keyOf(c); ok {
				sums[key] += c.Value
			}
		}
	}
	keys := slices.SortedFunc(maps.Keys(sums), func(a, b counterKey) int {
		return cmp.Or(cmp.Compare(sums[b], sums[a]), cmp.Compare(a.host+a.device+a.name, b.host+b.device+b.name))
	})
	var parts []string
	for _, k := range keys[:min(most, len(keys))] {
		parts = append(parts, fmt.Sprintf("%s %s %s +%s", cmp.Or(k.host, "its peers'"), k.device, k.name, count(sums[k])))
	}
	return strings.Join(parts, ", ")
}

// counterEvidence says which signs of trouble rose while a suspect was measured.
func (m *matrix) counterEvidence(readings []reading, hosts []int) string {
	names := m.names(hosts)
	rose := tally(readings, func(c results.Counter) (counterKey, bool) {
		switch {
		case len(names) > 2:
			return counterKey{"the hosts'", c.Device, c.Name}, true
		case slices.Contains(names, c.Host):
			return counterKey{c.Host + "'s", c.Device, c.Name}, true
		}
		return counterKey{"", c.Device, c.Name}, true
	})
	switch {
	case rose != "":
		return "Counters that rose: " + rose + "."
	case m.imported:
		return ""
	}
	return "No error counter rose."
}

func (m *matrix) usualLineRate() float64 {
	return quantile(figures(m.ports, func(p results.Port) float64 { return float64(p.LineRateMbit) * passes(!p.Software) }), 0.5)
}

func (m *matrix) lineRateEvidence(host int) string {
	port, usual := m.ports[host], m.usualLineRate()
	if port.Software || port.LineRateMbit == 0 || float64(port.LineRateMbit) >= usual {
		return ""
	}
	return fmt.Sprintf("Its %s runs at %s (others: %s).", port.Device, units.BitRate(float64(port.LineRateMbit)), units.BitRate(usual))
}

// blameCounters reports errors on the wire that have not yet slowed a host.
func (m *matrix) blameCounters(earlier []blame) []blame {
	named := make([]bool, len(m.hosts))
	for _, b := range earlier {
		for _, h := range b.hosts {
			named[h] = named[h] || b.hostsAtFault
		}
	}
	own := make([][]reading, len(m.hosts))
	for _, r := range m.readings {
		if len(r.Counters) > 0 {
			own[r.from], own[r.to] = append(own[r.from], r), append(own[r.to], r)
		}
	}
	var blames []blame
	for h, name := range m.hosts {
		rose := tally(own[h], func(c results.Counter) (counterKey, bool) {
			return counterKey{name + "'s", c.Device, c.Name}, c.Host == name && slices.Contains(wireCounters, c.Name)
		})
		if rose != "" && !named[h] {
			blames = append(blames, blame{
				severity: results.SeverityWarn, code: LinkErrors, hosts: []int{h},
				message: []string{"Errors on the wire were counted during the test: " + rose + "."},
				advice:  fmt.Sprintf("Reseat %s's cable and transceiver, and run again with --soak.", name),
			})
		}
	}
	return blames
}

// blameLineRate catches a cluster that is slow everywhere, when the user gave no rate to expect.
func (m *matrix) blameLineRate() []blame {
	// One TCP stream is bound by a CPU long before it fills a fast link.
	const tcpStreamMbit = 20000
	line := m.usualLineRate()
	best := quantile(m.collect(func(p *path) float64 { return p.mbit }), 1)
	if line == 0 || best == 0 || m.scan.MinBandwidthMbit > 0 {
		return nil
	}
	warnUnder, failUnder := 0.8*line, 0.4*line
	if m.scan.Path != results.PathRDMA {
		warnUnder, failUnder = 0.5*min(line, tcpStreamMbit), 0
	}
	if best >= warnUnder {
		return nil
	}
	b := blame{
		severity: results.SeverityWarn, code: BelowExpected, hosts: m.where(func(h int) bool { return !m.lost[h] }),
		message: []string{fmt.Sprintf("The best pair carries %s, which is %.0f%% of the %s that the ports report.",
			units.BitRate(best), 100*best/line, units.BitRate(line))},
		advice: "Check what all hosts share: PCIe slot, MTU, driver and traffic shaping. If this rate is what you pay for, give it as --min-bandwidth.",
	}
	if best < failUnder {
		b.severity = results.SeverityFail
	}
	return []blame{b}
}
