package advise

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/workload"
)

var typedNetwork = regexp.MustCompile(`^([\d.]+\s*[\pL/]+)[\s,;]+([\d.]+\s*[\pL/]+)(?:[\s,;]+(?i:(tcp|rdma)))?$`)

const (
	// On the reference networks, a small message behind others takes from a tenth to a seventh of the latency.
	gapShare = 1.0 / 8
	// Real curves lie above the straight line that two figures give.
	typedWorst = 2
)

// FromName returns a reference network, or one that is typed as a line rate and a latency.
func FromName(name string) (*Network, error) {
	name = strings.TrimSpace(name)
	if name == "" || !strings.ContainsAny(name[:1], "0123456789.") {
		return FromReference(name)
	}
	mistake := fmt.Errorf("%.80q is not a line rate and a latency; write them like 25Gbit/s,20us", name)
	terms := typedNetwork.FindStringSubmatch(name)
	if terms == nil {
		return nil, mistake
	}
	rate, delay := terms[1], terms[2]
	if _, err := units.ParseBitRate(rate); err != nil {
		rate, delay = delay, rate
	}
	mbit, errRate := units.ParseBitRate(rate)
	latency, errLatency := units.ParseDuration(delay)
	if errRate != nil || errLatency != nil || latency <= 0 || latency.Seconds() >= 1 {
		return nil, mistake
	}
	n := &Network{
		Name:   fmt.Sprintf("%s at %s us", units.BitRate(mbit), units.Number(latency.Seconds()*1e6)),
		Source: "a typed rate and latency", Origin: workload.Supplied, lineRate: mbit * 1e6 / 8,
		medium: map[string]medium{"tcp": tcpMedium, "rdma": rdmaMedium}[strings.ToLower(terms[3])],
	}
	n.shared = payloadShare * n.lineRate
	point := func(bytes, seconds float64) curvePoint {
		return curvePoint{bytes, span{seconds, seconds, typedWorst * seconds}}
	}
	for bytes := 1.0; bytes <= 1<<30; bytes *= 2 {
		n.pingPong = append(n.pingPong, point(bytes, latency.Seconds()+bytes/n.shared))
		n.streaming = append(n.streaming, point(bytes, max(gapShare*latency.Seconds(), bytes/n.shared)))
	}
	n.caveats.note("typed-network", n.Name+" is a straight line through two figures. "+
		"The range allows for messages that take twice as long.", "Measured curves would narrow it.")
	return n, nil
}
