package benchlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// hostPair is the two hosts that a script named before it ran point-to-point tests.
type hostPair struct {
	from, to string
	// used lists the programs that have run on the pair.
	used []string
}

const hostName = `([A-Za-z0-9][\w.-]*)`

var pairNamings = []pattern{
	lazy(`\b(?:for|between|on) (?:nodes|hosts):? +` + hostName + `(?: and |,? +|,)` + hostName + `$`),
	lazy(`(?:^| )` + hostName + ` +<?-+> +` + hostName + `[ =#-]*$`),
}

func (p *hostPair) notice(text string) {
	for _, naming := range pairNamings {
		if m := naming().FindStringSubmatch(text); m != nil {
			*p = hostPair{from: m[1], to: m[2]}
			return
		}
	}
}

// use returns the pair that a program ran on. The named hosts apply to one run of each two-rank
// program, since a later run may be on hosts that the log does not name.
func (p *hostPair) use(program string) hostPair {
	if !osuTwoRanks().MatchString(program) || slices.Contains(p.used, program) {
		*p = hostPair{}
	}
	p.used = append(p.used, program)
	return *p
}

// hosts counts them, or is 0 where none were named.
func (p hostPair) hosts() int {
	switch p.from {
	case "":
		return 0
	case p.to:
		return 1
	}
	return 2
}

// keepPair records a pair's latency at 8 B, or its bandwidth at the largest size.
func (s *source) keepPair(hosts hostPair, t table) {
	const (
		smallMessage = 8
		largeMessage = 1 << 20 // a table that stops short of this was cut off, and would read as a slow pair
	)
	if hosts.from == hosts.to || len(t.rows) == 0 || t.Memory != hostMemory || t.Statistic != results.StatisticMean {
		return
	}
	pair := results.Pair{From: hosts.from, To: hosts.to, Path: cmp.Or(s.options.Path, t.Path)}
	small := slices.IndexFunc(t.rows, func(r row) bool { return r.size == smallMessage })
	switch last := t.rows[len(t.rows)-1]; {
	case t.Probe == "latency" && (small >= 0 || t.rows[0].size < smallMessage):
		pair.LatencyMicroseconds = t.rows[max(small, 0)].value
	case t.Probe == "bandwidth" && last.size >= largeMessage:
		pair.BandwidthMBPerS = last.value
	default:
		return
	}
	if n := len(s.pairs) - 1; n >= 0 && completes(s.pairs[n], pair) {
		s.pairs[n].LatencyMicroseconds += pair.LatencyMicroseconds
		s.pairs[n].BandwidthMBPerS += pair.BandwidthMBPerS
		return
	}
	s.pairs = append(s.pairs, pair)
}

// completes reports whether b holds just the figure that a lacks.
func completes(a, b results.Pair) bool {
	return a.From == b.From && a.To == b.To &&
		a.LatencyMicroseconds*b.LatencyMicroseconds == 0 && a.BandwidthMBPerS*b.BandwidthMBPerS == 0
}

// finishPairs lists the hosts, and gives each pair a round of its own.
// A log that covers only two hosts is kept as curves, not as a scan.
func (im *Importer) finishPairs() {
	var hosts []string
	seen := map[string]bool{}
	numbered := true
	var names []string
	for i, pair := range im.pairs {
		im.pairs[i].Round = i
		names = append(names, pair.From, pair.To)
	}
	for _, host := range append(names, im.matrix.Hosts...) {
		if !seen[host] {
			_, isNumber := count(host)
			seen[host], hosts, numbered = true, append(hosts, host), numbered && isNumber
		}
	}
	if len(hosts) <= 2 && len(im.matrix.Cells) == 0 {
		return
	}
	if numbered {
		slices.SortFunc(hosts, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	}
	im.result.Pairs, im.result.Scan = im.pairs, &results.Scan{Hosts: hosts}
	if len(im.matrix.Cells) > 0 {
		im.result.Matrix = &im.matrix
	}
	if len(im.result.Points) > 0 {
		im.result.Warnings = append(im.result.Warnings, im.pairsBesideCurves())
	}
}

// pairsBesideCurves says what the curves leave out, since some formats hold nothing else.
func (im *Importer) pairsBesideCurves() results.Finding {
	message := "Beside its curves, the result holds " + units.Count(len(im.pairs)+len(im.matrix.Cells), "pair") +
		" of hosts, which the formats csv and osu leave out."
	if len(im.pairs) > 0 {
		message += " The curves of two ranks take each of a log's pairs as a launch."
	}
	return results.Finding{Severity: info, Code: "import-pairs", Hosts: []string{}, Message: message}
}

// matrixHost returns a host's index in the matrix, and adds it if it is new.
func (im *Importer) matrixHost(name string) int32 {
	index, known := im.matrixHosts[name]
	if !known {
		name = strings.Clone(name) // so that it does not keep the whole file in memory
		index = int32(len(im.matrix.Hosts))
		im.matrix.Hosts, im.matrixHosts[name] = append(im.matrix.Hosts, name), index
	}
	return index
}
