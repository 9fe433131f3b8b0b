package health

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
)

// Each symptom's code, what was seen, and the next step. blame.go adds the retests and the evidence.

// subject says where a suspect's paths run, as in "from n5 to 7 of 7 peers".
func (m *matrix) subject(s *suspect) string {
	switch s.role {
	case sender:
		return fmt.Sprintf("from %s to %s", m.hosts[s.host], s.peers())
	case receiver:
		return fmt.Sprintf("to %s from %s", m.hosts[s.host], s.peers())
	case bothWays:
		return fmt.Sprintf("between %s and %s", m.hosts[s.host], s.peers())
	case everywhere:
		return "on every path"
	}
	first := m.direction(s.paths[0].ends)
	switch hosts := s.hosts(); {
	case len(hosts) > 2:
		return fmt.Sprintf("on %s among %s, such as from %s to %s,", units.Count(len(s.paths), "path"), m.list(hosts), first.From, first.To)
	case len(s.paths) == 2:
		return fmt.Sprintf("between %s and %s", first.From, first.To)
	}
	return fmt.Sprintf("from %s to %s", first.From, first.To)
}

func (s *suspect) peers() string {
	peers := len(peersOf(s.host, s.paths))
	return fmt.Sprintf("%d of %s", peers, units.Count(max(peers, s.of), "peer"))
}

// advise picks the next step that fits the suspect. The host's text names it as %[1]s.
func (m *matrix) advise(s *suspect, host, path, all string) string {
	switch {
	case s.isHost():
		return fmt.Sprintf(host, m.hosts[s.host])
	case s.role == everywhere:
		return all
	}
	return path
}

const checkRoute = "Check the switch links and the route between these hosts, and each member of any bond or multipath group on it."

func medianMbit(paths []*path) string {
	return units.BitRate(quantile(figures(paths, func(p *path) float64 { return p.mbit }), 0.5))
}

func wordSlow(m *matrix, s *suspect) blame {
	rate, others := medianMbit(s.paths), units.BitRate(m.othersMbit)
	b := blame{advice: m.advise(s, "Check %[1]s's cable and switch port, the rate that its link and PCIe slot trained to, and any traffic shaping.", checkRoute, checkRoute)}
	normally := func(r role, sentence string) string {
		if !s.vouchedFor(s.host, r) {
			return ""
		}
		return sentence
	}
	switch s.role {
	case sender:
		b.code = SlowSender
		b.message = []string{fmt.Sprintf("%s sends at %s to %s (others: %s).", m.hosts[s.host], rate, s.peers(), others), normally(receiver, "It receives normally.")}
	case receiver:
		b.code = SlowReceiver
		b.message = []string{fmt.Sprintf("%s receives at %s from %s (others: %s).", m.hosts[s.host], rate, s.peers(), others), normally(sender, "It sends normally.")}
	default:
		b.code = SlowPair
		b.message = []string{fmt.Sprintf("Bandwidth %s is %s (others: %s).", m.subject(s), rate, others)}
	}
	if least := m.scan.MinBandwidthMbit; least > 0 && s.health*m.normalMbit < least {
		b.message = append(b.message, fmt.Sprintf("That is under the %s of --min-bandwidth.", units.BitRate(least)))
	}
	return b
}

func wordMinimum(m *matrix, s *suspect) blame {
	return blame{
		code: BelowExpected,
		message: []string{fmt.Sprintf("Bandwidth %s is %s, under the %s of --min-bandwidth.",
			m.subject(s), medianMbit(s.paths), units.BitRate(m.scan.MinBandwidthMbit))},
		advice: m.advise(s, "Check the rate that %[1]s's link and PCIe slot trained to, and its cable.", checkRoute,
			"Check that this is the network that you meant (--interface, --device), then what all hosts share: link rate, MTU, PCIe slot, driver and traffic shaping."),
	}
}

func wordLatency(m *matrix, s *suspect) blame {
	latency := quantile(figures(s.paths, func(p *path) float64 { return p.latency }), 0.5)
	usual := quantile(figures(s.paths, func(p *path) float64 { return m.latencies.expected(p.ends) }), 0.5)
	return blame{
		code:    HighLatency,
		message: []string{fmt.Sprintf("Latency %s is %s us (others: %s us).", m.subject(s), units.Number(latency), units.Number(usual))},
		advice: m.advise(s, "Check for other work on %[1]s, its power saving and interrupt coalescing, and whether it is plugged in further away than the rest.",
			checkRoute, checkRoute),
	}
}

func wordLoss(m *matrix, s *suspect) blame {
	seen := fmt.Sprintf("RDMA packets %s are lost or damaged.", m.subject(s))
	// Lost acknowledgements move RDMA's counters in the sound direction too. That must not thin the rate.
	losing := *s
	losing.paths = slices.DeleteFunc(slices.Clone(s.paths), func(p *path) bool { _, lost := countDatagrams(p.readings); return lost == 0 })
	if sent, lost := countDatagrams(losing.readings()); lost > 0 {
		seen = fmt.Sprintf("%s%% of packets %s are lost on an idle path (%s of %s datagrams).",
			units.Digits(100*float64(lost)/float64(sent), 2), m.subject(&losing), count(lost), count(sent))
	}
	return blame{
		code: PacketLoss, message: []string{seen, m.slowToo(s)},
		advice: m.advise(s, "Reseat or replace %[1]s's cable and transceiver, and read the error counters of its switch port.", checkRoute,
			"Check the switch's error counters, other traffic on it, and any firewall that limits the rate of UDP."),
	}
}

// slowToo gives the bandwidth that a symptom explains, where that is low.
func (m *matrix) slowToo(s *suspect) string {
	if mbit := quantile(figures(s.paths, func(p *path) float64 { return p.mbit }), 0.5); mbit == 0 || mbit >= slow.hostLimit*m.normalMbit {
		return ""
	}
	return fmt.Sprintf("Bandwidth there is %s (others: %s).", medianMbit(s.paths), units.BitRate(m.othersMbit))
}

func wordMTU(m *matrix, s *suspect) blame {
	passed, expected := 0, 0
	for _, r := range s.readings() {
		if d := r.Datagrams; d != nil && d.PathMTU > passed && d.PathMTU < d.MTU {
			passed, expected = d.PathMTU, d.MTU
		}
	}
	return blame{
		code: PathMTU,
		message: []string{fmt.Sprintf("Packets %s vanish when larger than %s bytes, though both ends have an MTU of %s or more.",
			m.subject(s), count(passed), count(expected))},
		advice: m.advise(s, "Raise the MTU of %[1]s's switch port, or lower that of every host.",
			"Raise the MTU of the switch links between these hosts, or lower that of every host.",
			"Raise the MTU of the switch, or lower that of every host."),
	}
}

func wordUnreachable(m *matrix, s *suspect) blame {
	cause := ""
	for _, r := range s.readings() {
		if cause == "" {
			cause = r.Error
		}
	}
	return blame{
		code: Unreachable, message: []string{fmt.Sprintf("Connections %s fail: %s.", m.subject(s), cause)},
		advice: m.advise(s, "Check %[1]s's link, address and firewall.", "Check the route and any firewall between these hosts.",
			"Check that this is the network that you meant (--path, --interface, --device), and give --port-range the ports that the firewall allows."),
	}
}

// count writes a whole number with its thousands apart.
func count[N int | uint64](n N) string {
	if n < 100 {
		return fmt.Sprint(n)
	}
	return units.Number(float64(n))
}
