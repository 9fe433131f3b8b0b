package health

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// word returns a suspect's code, what was seen, and the next step.
func word(s *suspect) charge {
	return map[*symptom]func(*suspect) charge{
		&corrupt: wordWrongData, &blackHole: wordMTU, &lossy: wordLoss, &cutOff: wordUnreachable, &laggard: wordLatency,
		&slow: wordSlow, &underFloor: wordFloor, &overCeiling: wordCeiling, &slowTogether: wordTogether,
	}[s.symptom](s)
}

// name is what messages call a port: its host, unless hosts have several.
func (n *network) name(port matrix.ID) string {
	if p := n.Ports[port]; n.namesPorts && p.Device != "" {
		return p.Host + ":" + p.Device
	}
	return n.Ports[port].Host
}

// where names the network, if there are several.
func (n *network) where() string {
	if n.namesPorts {
		return " on " + n.Network
	}
	return ""
}

func (n *network) direction(e matrix.Ends) string {
	return fmt.Sprintf("from %s to %s", n.name(e.From), n.name(e.To))
}

// subject says where a suspect's paths run, as in "from n5 to 7 of 7 peers".
func subject(s *suspect) string {
	n, first := s.net, s.paths[0].Ends()
	switch ports := s.ports(); {
	case s.scope == everywhere:
		return "on every path" + n.where()
	case s.scope == onePort && len(s.roles) == 2:
		return fmt.Sprintf("between %s and %s", n.name(s.port), peers(s))
	case s.scope == onePort && s.roles[0] == matrix.Sender:
		return fmt.Sprintf("from %s to %s", n.name(s.port), peers(s))
	case s.scope == onePort:
		return fmt.Sprintf("to %s from %s", n.name(s.port), peers(s))
	case len(ports) > 2:
		return fmt.Sprintf("on %s among %s, such as %s,",
			units.Count(len(s.paths), "path"), describe(n.endpoints(ports), false), n.direction(first))
	case slices.ContainsFunc(s.paths, func(p matrix.Path) bool { return p.Ends() != first }):
		return fmt.Sprintf("between %s and %s", n.name(first.From), n.name(first.To))
	}
	return n.direction(first)
}

func peers(s *suspect) string {
	bad := len(peersOf(s.port, s.paths))
	if s.peers == 0 {
		return units.Count(bad, "peer")
	}
	return fmt.Sprintf("%d of %s", bad, units.Count(max(bad, s.peers), "peer"))
}

// advise picks the next step that fits the suspect.
func advise(s *suspect, port, pair, network string) string {
	return map[scope]string{onePort: port, onePair: pair, everywhere: network}[s.scope]
}

const (
	checkRoute  = "Check the switch links and the route between these hosts, and each member of any bond or multipath group on it."
	checkShared = "Check that this is the network that you meant (--interface, --device), then what all hosts share: " +
		"link rate, MTU, PCIe slot, driver and traffic shaping."
	checkDelays = "Check for other work on PORT's host, its power saving and interrupt coalescing, " +
		"and whether it is plugged in further away than the rest."
)

func medianOf(paths []matrix.Path, figure func(matrix.Path) float64) float64 {
	var values []float64
	for _, p := range paths {
		if value := figure(p); value > 0 {
			values = append(values, value)
		}
	}
	return stats.Quantile(values, 0.5)
}

func medianMbit(paths []matrix.Path) string { return units.BitRate(medianOf(paths, matrix.Path.Mbit)) }

// normalMbit returns what sound paths of the suspect's hardware carry.
func normalMbit(s *suspect) float64 {
	return medianOf(s.paths, func(p matrix.Path) float64 { return s.net.NormalMbit(p.Ends()) })
}

// floorOf returns the least bandwidth that the user asks of a suspect, and who asks it.
func floorOf(s *suspect) (mbit float64, source string) {
	l := s.net.limits[s.ports()[0]]
	if l.floorSource == FromSpecification {
		return l.floorMbit, "the specification"
	}
	return l.floorMbit, "--min-bandwidth"
}

func wordSlow(s *suspect) charge {
	rate, others := medianMbit(s.paths), units.BitRate(normalMbit(s))
	c := charge{
		code: SlowPair, seen: fmt.Sprintf("Bandwidth %s is %s (others: %s).", subject(s), rate, others),
		advice: advise(s, "Check PORT's cable and switch port, the rate that its link and PCIe slot trained to, and any traffic shaping.",
			checkRoute, checkShared),
	}
	switch s.scope {
	case everywhere:
		c.code = BelowExpected
	case onePort:
		sound := "It receives normally."
		c.code, c.seen = SlowSender, fmt.Sprintf("%s sends at %s to %s (others: %s).", s.net.name(s.port), rate, peers(s), others)
		if s.roles[0] == matrix.Receiver {
			sound = "It sends normally."
			c.code, c.seen = SlowReceiver, fmt.Sprintf("%s receives at %s from %s (others: %s).", s.net.name(s.port), rate, peers(s), others)
		}
		if s.survey.side(s.port, s.roles[0].Other()).doesWell() {
			c.evidence = append(c.evidence, sound)
		}
	}
	if floor, source := floorOf(s); medianOf(s.paths, matrix.Path.Mbit) < floor {
		c.evidence = append(c.evidence, fmt.Sprintf("That is under the %s of %s.", units.BitRate(floor), source))
	}
	return c
}

func wordTogether(s *suspect) charge {
	const checkHost = "Check the PCIe links and switches above PORT's adapters, that each is in its proper slot, and that all its memory works."
	return charge{
		code: SlowTogether, advice: advise(s, checkHost, "Check both hosts' PCIe links and memory.", checkShared),
		seen: fmt.Sprintf("With all ports streaming at once, bandwidth %s is %s in all (others: %s).",
			subject(s), medianMbit(s.paths), units.BitRate(normalMbit(s))),
		evidence: []string{"Each port does well alone."},
	}
}

func wordFloor(s *suspect) charge {
	floor, source := floorOf(s)
	return charge{
		code: BelowExpected, cause: "bandwidth",
		seen:   fmt.Sprintf("Bandwidth %s is %s, under the %s of %s.", subject(s), medianMbit(s.paths), units.BitRate(floor), source),
		advice: advise(s, "Check the rate that PORT's link and PCIe slot trained to, and its cable.", checkRoute, checkShared),
	}
}

func wordCeiling(s *suspect) charge {
	first := s.paths[0].Ends()
	ceiling := max(s.net.limits[first.From].ceilingMicroseconds, s.net.limits[first.To].ceilingMicroseconds)
	return charge{
		code: HighLatency, cause: "specification", advice: advise(s, checkDelays, checkRoute, checkShared),
		seen: fmt.Sprintf("Latency %s is %s us, over the %s us of the specification.",
			subject(s), units.Number(medianOf(s.paths, matrix.Path.Latency)), units.Number(ceiling)),
	}
}

func wordLatency(s *suspect) charge {
	usual := medianOf(s.paths, func(p matrix.Path) float64 { return s.net.layout.ExpectedLatency(p.Ends()) })
	return charge{
		code: HighLatency, advice: advise(s, checkDelays, checkRoute, checkShared),
		seen: fmt.Sprintf("Latency %s is %s us (others: %s us).",
			subject(s), units.Number(medianOf(s.paths, matrix.Path.Latency)), units.Number(usual)),
	}
}

func countDatagrams(readings []matrix.Reading) (sent, lost, damaged int) {
	for _, r := range readings {
		if d := r.Pair.Datagrams; d != nil {
			sent, lost, damaged = sent+d.Sent, lost+d.Lost, damaged+d.Damaged
		}
	}
	return sent, lost, damaged
}

func wordLoss(s *suspect) charge {
	c := charge{
		code: PacketLoss, seen: fmt.Sprintf("RDMA packets %s are lost or damaged.", subject(s)),
		advice: advise(s, "Reseat or replace PORT's cable and transceiver, and read the error counters of its switch port.",
			checkRoute, "Check the switch's error counters, other traffic on it, and any firewall that limits the rate of UDP."),
	}
	// Lost acknowledgements move RDMA's counters in the sound direction too. That must not thin the rate.
	losing := *s
	losing.paths = slices.DeleteFunc(slices.Clone(s.paths), func(p matrix.Path) bool {
		_, lost, _ := countDatagrams(p)
		return lost == 0
	})
	if sent, lost, _ := countDatagrams(losing.readings()); lost > 0 {
		c.seen = fmt.Sprintf("%s%% of packets %s are lost on an idle path (%s of %s datagrams).",
			units.Digits(100*float64(lost)/float64(sent), 2), subject(&losing), number(lost), number(sent))
	}
	if i := slices.IndexFunc(s.readings(), func(r matrix.Reading) bool { return r.Pair.QueuePairs > 0 }); i >= 0 {
		c.evidence = append(c.evidence, fmt.Sprintf("RDMA used traffic class %d.", s.readings()[i].Pair.TrafficClass))
	}
	if mbit := medianOf(s.paths, matrix.Path.Mbit); mbit > 0 && mbit < slowLimit*normalMbit(s) {
		c.evidence = append(c.evidence, fmt.Sprintf("Bandwidth there is %s (others: %s).", units.BitRate(mbit), units.BitRate(normalMbit(s))))
	}
	return c
}

func wordMTU(s *suspect) charge {
	passed, expected := 0, 0
	for _, r := range s.readings() {
		if d := r.Pair.Datagrams; d != nil && d.PathMTU > passed && d.PathMTU < d.MTU {
			passed, expected = d.PathMTU, d.MTU
		}
	}
	return charge{
		code: PathMTU,
		seen: fmt.Sprintf("Packets %s vanish when larger than %s bytes, though both ends have an MTU of %s or more.",
			subject(s), number(passed), number(expected)),
		advice: advise(s, "Raise the MTU of PORT's switch port, or lower that of every host.",
			"Raise the MTU of the switch links between these hosts, or lower that of every host.",
			"Raise the MTU of the switch, or lower that of every host."),
	}
}

func firstError(s *suspect) string {
	text := ""
	for _, r := range s.readings() {
		text = cmp.Or(text, r.Pair.Error)
	}
	return text
}

func wordUnreachable(s *suspect) charge {
	return charge{
		code: Unreachable, cause: "connections", seen: fmt.Sprintf("Connections %s fail: %s.", subject(s), firstError(s)),
		advice: advise(s, "Check PORT's link, address and firewall.", "Check the route and any firewall between these hosts.",
			"Check that this is the network that you meant (--path, --interface, --device), "+
				"and give --port-range the ports that the firewall allows."),
	}
}

func wordWrongData(s *suspect) charge {
	c := charge{
		code: WrongData,
		seen: fmt.Sprintf("Data %s arrived with wrong bytes, in %s.", subject(s), units.Count(len(s.paths), "test")),
		advice: advise(s, "Run no jobs on PORT until its adapter, its memory and its switch port have been tested.",
			"Run no jobs on either host. To tell which is at fault, run again with --soak 10m beside two other hosts.",
			"Run no jobs on this network. Test the switches, and the driver and firmware that the hosts share."),
	}
	if sent, _, damaged := countDatagrams(s.readings()); damaged > 0 {
		c.evidence = append(c.evidence, fmt.Sprintf("%s of their %s datagrams were damaged.", number(damaged), number(sent)))
	}
	if text := firstError(s); text != "" {
		c.evidence = append(c.evidence, fmt.Sprintf("One error was: %s.", text))
	}
	c.evidence = append(c.evidence, "No clean retest clears that.")
	return c
}
