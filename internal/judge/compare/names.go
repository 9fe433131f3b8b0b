package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

func pathName(path results.Path) string {
	switch path {
	case results.PathTCP, results.PathRDMA, results.PathMPI:
		return strings.ToUpper(string(path))
	}
	return string(path)
}

// namer returns a function that names a series, with all that tells it from the others on its side.
func namer(sides ...[]results.Curve) func(results.Series) string {
	hostsVary, waitVaries := map[string]bool{}, map[string]bool{}
	for _, curves := range sides {
		first := map[results.Series]results.Series{}
		for _, c := range curves {
			key := c.Series
			key.Hosts, key.Wait = 0, ""
			if other, seen := first[key]; seen {
				hostsVary[c.Probe] = hostsVary[c.Probe] || other.Hosts != c.Hosts
				waitVaries[c.Probe] = waitVaries[c.Probe] || other.Wait != c.Wait
			} else {
				first[key] = c.Series
			}
		}
	}
	return func(s results.Series) string {
		var details []string
		add := func(wanted bool, detail string) {
			if wanted && detail != "" {
				details = append(details, detail)
			}
		}
		add(true, s.Variant)
		add(s.Ranks > 2, units.Count(s.Ranks, "rank"))
		add(hostsVary[s.Probe] && s.Hosts > 0, units.Count(s.Hosts, "host"))
		add(s.Streams > 1, units.Count(s.Streams, "stream"))
		add(waitVaries[s.Probe], string(s.Wait))
		add(s.Buffers == results.BuffersRewritten, "rewritten buffers")
		add(s.Memory != "host", strings.ToUpper(s.Memory))
		add(s.Statistic != results.StatisticMean && s.Memory == "host", string(s.Statistic))
		name := strings.TrimSpace(pathName(s.Path) + " " + s.Probe)
		if len(details) > 0 {
			name += " (" + strings.Join(details, ", ") + ")"
		}
		return name
	}
}

// contents says in a few words what a result holds.
func contents(r *results.Result) string {
	const most = 4
	curves := r.Curves()
	name := namer(curves)
	var parts []string
	for _, c := range curves {
		points := slices.DeleteFunc(c.Points, func(p results.Point) bool { return !measured(p) })
		if len(points) > 0 {
			parts = append(parts, name(c.Series)+" at "+Sizes(points[0].Size, points[len(points)-1].Size))
		}
	}
	if len(parts) > most {
		parts = append(parts[:most], fmt.Sprintf("%d more", len(parts)-most))
	}
	if hosts := scannedHosts(r); len(hosts) > 0 {
		parts = append(parts, fmt.Sprintf("pairs among %s, such as %s", units.Count(len(hosts), "host"), hosts[0]))
	}
	if len(parts) == 0 {
		return "no figures"
	}
	return strings.Join(parts, ", ")
}

// Sizes writes a range of sizes: "8 B", or "64 KiB to 4 MiB".
func Sizes(from, to int) string {
	if from == to {
		return units.Bytes(from)
	}
	return units.Bytes(from) + " to " + units.Bytes(to)
}
