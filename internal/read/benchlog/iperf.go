package benchlog

import (
	"math"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
)

var (
	iperfStart      = lazy(`^(?:(Connecting to host|Accepted connection from) ([^\s,]+), port \d+|iperf (3\.\S+)$)`)
	iperfConnection = lazy(`^\[ *\d+\] local (\S+) port (\d+) connected to (\S+) port (\d+)`)
	iperfHeader     = lazy(`^\[ *ID\](?:\[Role\])? +Interval`)
	iperfRow        = lazy(`^\[ *(\d+|SUM)\](?:\[([TR]X)-[CS]\])? +[\d.]+-[\d.]+ +sec +[\d.]+ \w*Bytes +` +
		`([\d.]+) ([KMGT]?)(bit|Byte)s/sec(.*)`)
	iperfLoss     = lazy(` ms +(\d+)/\d+ `)
	iperfSettings = lazy(`^Starting Test: protocol: (\w+), \d+ streams, (\d+) byte blocks`)
)

func startsIperf(text string) bool {
	return iperfStart().MatchString(text) || iperfHeader().MatchString(text) || iperfRow().MatchString(text)
}

// iperf reads the text of iperf3, from its client or its server.
type iperf struct {
	*source
	// test is nil until a line of one.
	test *iperfTest
	// connected is set once the test has named its peer, and summed once its summary has begun.
	connected, summed bool
	// flows holds what the rows say of each direction, by their tag: TX, RX or none.
	flows map[string]*iperfRows
}

// iperfRows gathers the rows of one direction. The rates are in MB/s.
type iperfRows struct {
	// received has an entry for each stream that was seen, and for "SUM". It is 0 until the receiver's summary.
	received map[string]float64
	sent     float64
	lossy    bool
}

func newIperf(s *source) parser { return &iperf{source: s} }

func (p *iperf) read(l line) {
	if m := iperfStart().FindStringSubmatch(l.text); m != nil {
		p.readStart(l, m[1], m[2], m[3])
	} else if iperfHeader().MatchString(l.text) {
		p.begin(l, p.summed)
		p.test.udp = p.test.udp || strings.Contains(l.text, "Datagrams")
	} else if m := iperfRow().FindStringSubmatch(l.text); m != nil {
		p.readRow(l, m)
	} else if p.test == nil {
		return
	} else if m := iperfConnection().FindStringSubmatch(l.text); m != nil && p.test.local.host == "" {
		p.test.local, p.test.remote = iperfEnd{m[1], m[2]}, iperfEnd{m[3], m[4]}
	} else if m := iperfSettings().FindStringSubmatch(l.text); m != nil {
		p.test.protocol = m[1]
		p.test.blockSize, _ = count(m[2])
	} else if target, ok := strings.CutPrefix(l.text, "Target Bitrate: "); ok {
		p.test.targetBits, _ = number(target)
	} else if strings.HasPrefix(l.text, "Reverse mode") {
		p.test.reverse = true
	}
}

func (p *iperf) readStart(l line, verb, peer, version string) {
	p.begin(l, p.connected || p.summed || version != "")
	if version != "" {
		p.test.common.origin.Version = version
		return
	}
	p.connected, p.test.server, p.test.remote.host = true, verb != "Connecting to host", peer
}

// begin starts a test if there is none, or if another is wanted.
func (p *iperf) begin(l line, another bool) {
	if p.test != nil && !another {
		return
	}
	p.flush()
	h := p.hints.take(beginsWith("iperf3"))
	p.test, p.flows = &iperfTest{common: h.newTable(l)}, map[string]*iperfRows{}
	if _, isClient := option(h.command.args, "-c --client"); !isClient {
		return
	}
	iperfOptions.note(&p.test.common, h.command.args)
	p.test.commandSeen = true
	if length, given := option(h.command.args, "-l --length"); given {
		p.test.blockSize, _ = units.ParseBytes(length)
	}
	if rate, _ := option(h.command.args, "-b --bitrate --bandwidth"); rate != "" {
		rate, _, _ = strings.Cut(strings.ToUpper(rate), "/") // a burst size may follow
		digits := strings.TrimRight(rate, "KMGT")
		value, _ := number(digits)
		p.test.targetBits = value * prefixScale(rate[len(digits):], 1000)
	}
}

// prefixScale returns the worth of K, M, G or T, or 1 for no prefix.
func prefixScale(prefix string, thousand float64) float64 {
	if prefix == "" {
		return 1
	}
	return math.Pow(thousand, float64(strings.Index("KMGT", prefix)+1))
}

// readRow takes the submatches of iperfRow. Only the summary has rates to keep, but any row shows a stream.
func (p *iperf) readRow(l line, m []string) {
	stream, role, rest := m[1], m[2], m[6]
	received, sent := strings.HasSuffix(rest, " receiver"), strings.HasSuffix(rest, " sender")
	// Rows that a script picked out of several tests have no lines between them.
	again := p.summed && (!received && !sent || p.flows[role] != nil && p.flows[role].received[stream] > 0)
	p.begin(l, again)
	rate, _ := number(m[3])
	if m[5] == "Byte" { // its bytes count in 1,024s, and its bits in 1,000s
		rate *= prefixScale(m[4], 1024) / 1e6
	} else {
		rate *= prefixScale(m[4], 1000) / 8e6
	}
	rows := p.flows[role]
	if rows == nil {
		rows = &iperfRows{received: map[string]float64{}}
		p.flows[role] = rows
	}
	if _, seen := rows.received[stream]; !seen {
		rows.received[stream] = 0
	}
	loss := iperfLoss().FindStringSubmatch(rest)
	p.summed, p.test.udp = p.summed || received || sent, p.test.udp || loss != nil
	switch {
	case received:
		rows.received[stream], rows.lossy = rate, loss != nil && loss[1] != "0"
	case sent:
		rows.sent = rate // the sum comes last
	}
}

// flow returns a direction's figures. Several streams have a rate only in their sum.
func (rows *iperfRows) flow(role string) iperfFlow {
	f := iperfFlow{role: role, streams: len(rows.received), sent: rows.sent, lossy: rows.lossy}
	if sum, several := rows.received["SUM"]; several {
		f.streams, f.received = f.streams-1, sum
		return f
	}
	for _, rate := range rows.received {
		if f.streams == 1 {
			f.received = rate
		}
	}
	return f
}

func (p *iperf) flush() {
	if p.test == nil {
		return
	}
	for _, role := range []string{"", "TX", "RX"} {
		if rows := p.flows[role]; rows != nil {
			p.test.flows = append(p.test.flows, rows.flow(role))
		}
	}
	if p.connected || len(p.flows) > 0 { // else it only printed its version
		p.keepIperf(*p.test)
	}
	*p = iperf{source: p.source}
}
