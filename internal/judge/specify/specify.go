// Package specify derives a specification from a check of hosts that are known to be good,
// and loads one for judging.
package specify

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/gate"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

const (
	// tolerance allows for the spread between sound ports, and between one check and the next.
	tolerance = 0.1
	// latencyHeadroom allows for hosts that lie more switches apart than the good ones did.
	latencyHeadroom = 2
)

// Load reads a specification whose waivers are for findings of check or doctor.
func Load(path string) (*results.Specification, error) {
	codes := slices.Concat(health.Codes, setup.Codes())
	slices.Sort(codes)
	return spec.Load(path, slices.Compact(codes))
}

// Write writes the specification that the hosts of a check or of doctor meet. It refuses hosts that did not pass.
func Write(w io.Writer, r *results.Result) error {
	if r.Doctor == nil {
		return fmt.Errorf("%s is of kind %s; give the result of a check or of doctor", r.Name, r.Kind)
	}
	if verdict := gate.Of(r); verdict.Failed || verdict.Undecided {
		return ErrNotGood
	}
	if r.Kind == results.KindDoctor {
		return write(w, r, nil)
	}
	return write(w, r, health.Judge(r).Ports)
}

// ErrNotGood refuses to make the rule out of hosts that have a fault, or may have one.
var ErrNotGood = errors.New("these hosts did not all pass, so no specification was made from them; " +
	"mend them, or leave some out with --exclude")

// write takes the figures from the verdict's rows.
func write(w io.Writer, r *results.Result, ports []health.Port) error {
	groups, err := Groups(r.Hosts, ports)
	if err != nil {
		return err
	}
	var names []string
	for _, h := range r.Hosts {
		names = append(names, h.Name)
	}
	comment := fmt.Sprintf("What mpibench %s saw of %s on %s.\n", r.Tool.Version, hostlist.Compact(names),
		r.Started.Format(time.DateOnly))
	if len(ports) == 0 {
		comment += "Nothing was measured, so there is no min-bandwidth or max-latency. They need two hosts or more."
	} else {
		comment += "min-bandwidth is that of their slowest port. max-latency is twice their highest port's, " +
			"or their worst pair's if that is more."
	}
	return spec.Write(w, comment, groups)
}

// Groups returns a group for each build of host. If there is only one, it applies to any host.
func Groups(hosts []results.Host, rows []health.Port) ([]spec.Group, error) {
	measured := map[string][]health.Port{}
	for _, row := range rows {
		measured[row.Host] = append(measured[row.Host], row)
	}
	var groups []spec.Group
	for _, h := range hosts {
		ports := portsOf(h, measured[h.Name])
		if len(ports) == 0 {
			return nil, fmt.Errorf("%s has no port in use, so there is nothing to specify; "+
				"'mpibench fabric' shows what it has", h.Name)
		}
		i := slices.IndexFunc(groups, func(g spec.Group) bool { return slices.EqualFunc(g.Ports, ports, sameBuild) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, spec.Group{Name: fmt.Sprint("group-", i+1), Hosts: spec.Hosts{}, Ports: ports})
		}
		groups[i].Hosts.Add(ownName(h))
		for p := range ports {
			widen(&groups[i].Ports[p], ports[p])
		}
	}
	switch len(groups) {
	case 0:
		return nil, errors.New("the result describes no host; give that of a check or of doctor")
	case 1:
		groups[0].Name, groups[0].Hosts = "all", nil
	}
	for i := range groups {
		groups[i].Ports = mergeAlike(groups[i].Ports)
	}
	return groups, nil
}

// ownName is a name that the host knows itself by, so that 'doctor --local' finds its group too.
func ownName(h results.Host) string {
	if h.Setup == nil {
		return h.Name
	}
	return cmp.Or(h.Setup.Hostname, h.Name)
}

// portsOf returns what one host shows, with an entry for each port, sorted by name.
func portsOf(h results.Host, rows []health.Port) []spec.Ports {
	names := setup.PortsInUse(h)
	for _, row := range rows {
		names = append(names, row.Device)
	}
	slices.Sort(names)
	var all []spec.Ports
	for _, name := range slices.Compact(names) {
		port, found := setup.FindPort(h, name)
		if !found {
			continue
		}
		entry := spec.Ports{Names: []string{port.Name}, RateMbit: port.RateMbit, MTU: port.MTU, PCIe: port.PCIe()}
		if port.Firmware != "" {
			entry.Firmware = []string{port.Firmware}
		}
		if i := slices.IndexFunc(rows, func(row health.Port) bool { return row.Device == name }); i >= 0 {
			microseconds := rounded(max(latencyHeadroom*rows[i].LatencyMicroseconds, rows[i].HighestMicroseconds))
			entry.MinBandwidthMbit = rounded(min(rows[i].SendMbit, rows[i].ReceiveMbit))
			entry.MaxLatency = time.Duration(math.Round(microseconds * float64(time.Microsecond)))
			entry.Tolerance = tolerance
		}
		all = append(all, entry)
	}
	return all
}

func rounded(figure float64) float64 {
	value, _ := strconv.ParseFloat(units.Digits(figure, 3), 64)
	return value
}

// sameBuild reports whether two hosts' ports may share an entry. Their firmware may differ.
func sameBuild(a, b spec.Ports) bool { return slices.Equal(a.Names, b.Names) && sameLink(a, b) }

// sameLink also tells apart ports whose bandwidths differ by more than twice the tolerance, as two networks' may.
func sameLink(a, b spec.Ports) bool {
	slower, faster := min(a.MinBandwidthMbit, b.MinBandwidthMbit), max(a.MinBandwidthMbit, b.MinBandwidthMbit)
	return a.RateMbit == b.RateMbit && a.MTU == b.MTU && a.PCIe == b.PCIe &&
		(a.Firmware == nil) == (b.Firmware == nil) &&
		slower >= faster*(1-2*tolerance)
}

// widen makes an entry admit another port too.
func widen(entry *spec.Ports, other spec.Ports) {
	entry.Firmware = slices.Compact(slices.Sorted(slices.Values(slices.Concat(entry.Firmware, other.Firmware))))
	entry.MinBandwidthMbit = min(entry.MinBandwidthMbit, other.MinBandwidthMbit)
	entry.MaxLatency = max(entry.MaxLatency, other.MaxLatency)
}

// mergeAlike gives one entry to ports that are alike, such as the rails of a GPU node.
func mergeAlike(ports []spec.Ports) []spec.Ports {
	var merged []spec.Ports
	for _, port := range ports {
		i := slices.IndexFunc(merged,
			func(m spec.Ports) bool { return sameLink(m, port) && slices.Equal(m.Firmware, port.Firmware) })
		if i < 0 {
			merged = append(merged, port)
			continue
		}
		merged[i].Names = append(merged[i].Names, port.Names...)
		widen(&merged[i], port)
	}
	return merged
}
