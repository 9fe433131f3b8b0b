package reports

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

// ownLabels are the names that gauges use, and the two that Prometheus adds when it scrapes.
var ownLabels = strings.Fields(`result kind host port probe path size_bytes ranks hosts streams wait note
	percentile verdict code severity cable job instance`)

var notInLabelName = regexp.MustCompile(`[^a-zA-Z0-9_]`)

// userLabels returns a result's labels as names and values in turn. A name that Prometheus would refuse, or that
// is taken, gains the prefix "label_", since a repeated name would make Prometheus refuse the whole file.
func userLabels(r *results.Result) []string {
	taken := setOf(ownLabels)
	var labels []string
	for _, typed := range slices.Sorted(maps.Keys(r.Labels)) {
		name := notInLabelName.ReplaceAllString(typed, "_")
		for name == "" || name[0] <= '9' || strings.HasPrefix(name, "__") || taken[name] {
			name = "label_" + name
		}
		taken[name] = true
		labels = append(labels, name, r.Labels[typed])
	}
	return labels
}

// hostsOf writes all of a result's hosts as one list.
func hostsOf(r *results.Result) string {
	var names []string
	for _, h := range r.Hosts {
		names = append(names, h.Name)
	}
	return hostlist.Compact(names)
}

// placeLabels returns the hosts and the ports that a curve was measured on.
func placeLabels(r *results.Result, c curves.Curve) []string {
	point := c.Points[0]
	i := slices.IndexFunc(r.Launches, func(l results.Launch) bool { return l.ID == point.Samples[0].Launch })
	if i < 0 || r.Plan != nil && r.Plan.EveryHost && c.Ranks == 2 && c.Hosts == 2 { // its pairs took turns
		return []string{"host", hostsOf(r), "port", c.Carrier.Device}
	}
	var hosts, ports []string
	for _, rank := range r.Launches[i].Ranks {
		if len(point.Participants) > 0 && !slices.Contains(point.Participants, rank.Rank) {
			continue
		}
		hosts = append(hosts, rank.Host)
		if rank.RDMA != nil {
			ports = append(ports, rank.RDMA.Name())
		} else if rank.Interface != "" {
			ports = append(ports, rank.Interface)
		}
	}
	if len(ports) == 0 && c.Carrier.Device != "" {
		ports = []string{c.Carrier.Device}
	}
	return []string{"host", hostlist.Compact(hosts), "port", spec.CompactPorts(ports)}
}
