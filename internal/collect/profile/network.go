package profile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/read/profile"
	"github.com/mpibench/mpibench/results"
)

// portCounter is a file in sysfs that counts what a port sent, and its rise during the job.
type portCounter struct {
	Counter string
	Rise    int64
	Mbit    int
}

// network reads a counter's path, which is /sys/class/net/NAME/... or /sys/class/infiniband/NAME/ports/N/...
func (c portCounter) network(host string) (n profile.Network, bytes int64) {
	parts := strings.Split(c.Counter, "/")
	n = profile.Network{Host: host, Path: results.PathTCP, Device: parts[4], RateMbit: max(c.Mbit, 0)}
	if parts[3] == "infiniband" {
		n.Path, n.Device = results.PathRDMA, parts[4]+":"+parts[6]
	}
	if strings.HasSuffix(c.Counter, "port_xmit_data") {
		return n, 4 * c.Rise // it counts words
	}
	return n, c.Rise
}

// networksOf returns each host's busiest port, where its counters leave no doubt that the job's messages took it.
// They count other traffic too, such as a file system's.
func networksOf(ranks []profile.Rank, counters map[string][]portCounter) []profile.Network {
	const (
		leastBytes = 1 << 20
		clearLead  = 4
	)
	var hosts []string
	messageBytes, talks := map[string]int64{}, map[string]bool{}
	for _, r := range ranks {
		for _, t := range r.Sent {
			if t.OffHost && !talks[r.Host] {
				talks[r.Host], hosts = true, append(hosts, r.Host)
			}
			if t.OffHost && t.Hosts == 0 { // what a collective sends depends on its algorithm
				messageBytes[r.Host] += t.Bytes
			}
		}
	}
	var networks []profile.Network
	for _, host := range hosts {
		ports := slices.DeleteFunc(counters[host], func(c portCounter) bool { return strings.Contains(c.Counter, "/net/lo/") })
		if len(ports) == 0 {
			continue
		}
		var total int64
		carried := map[results.Path]int64{}
		for _, c := range ports {
			n, bytes := c.network(host)
			carried[n.Path] += bytes
			total += bytes
		}
		busiest, _ := slices.MaxFunc(ports, func(a, b portCounter) int {
			_, first := a.network(host)
			_, second := b.network(host)
			return cmp.Compare(first, second)
		}).network(host)
		if own := carried[busiest.Path]; own >= max(leastBytes, messageBytes[host]/2, clearLead*(total-own)) {
			networks = append(networks, busiest)
		}
	}
	return networks
}
