package advise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// The probes that give each curve, best first. The later ones are perftest's.
var (
	pingPongProbes  = []string{"latency", "ib_send_lat", "ib_write_lat"}
	streamingProbes = []string{"bandwidth", "ib_send_bw", "ib_write_bw"}
)

// candidate is one path of a result that has a ping-pong curve.
type candidate struct {
	path results.Path
	*Network
}

// FromResult takes a role's network from a result. With no path it takes the one that suits the
// role, and mpi before others. It never picks a stand-in for RDMA from among several.
func FromResult(r *results.Result, role Role, path results.Path) (*Network, error) {
	all := candidates(r)
	if len(all) == 0 {
		return nil, noLatencyCurve(r)
	}
	var choices []string
	for _, c := range all {
		if c.path == path || path == "" && len(all) == 1 {
			return c.Network, nil
		}
		choices = append(choices, fmt.Sprintf("%s (%s)", c.path, cmp.Or(c.medium, "network unknown")))
	}
	if path != "" {
		return nil, fmt.Errorf("%s has no latency curve on path %s; give --%s-path one of: %s",
			r.Name, path, role, strings.Join(choices, ", "))
	}
	media := []medium{tcpMedium, withoutRDMA, unknownMedium, loopback}
	if role == RDMA {
		media = []medium{rdmaMedium, unknownMedium}
	}
	if n, ok := first(all, media...); ok {
		return n, nil
	}
	return nil, fmt.Errorf("%s did not measure %s between hosts; "+
		"to let a path stand in for it, give --%s-path one of: %s", r.Name, role.Title(), role, strings.Join(choices, ", "))
}

func noLatencyCurve(r *results.Result) error {
	return fmt.Errorf("%s has no latency curve for host memory, which the model needs; "+
		"measure one with 'mpibench run', or join osu_latency and osu_bw output with 'mpibench import'", r.Name)
}

// FromPath takes one path of a result. With none named it takes mpi, or the only one between hosts.
func FromPath(r *results.Result, path results.Path) (*Network, error) {
	all := candidates(r)
	if len(all) == 0 {
		return nil, noLatencyCurve(r)
	}
	between := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return c.medium.local() })
	if len(between) == 0 || path != "" {
		between = all
	}
	var choices []string
	for _, c := range between {
		if c.path == cmp.Or(path, results.PathMPI) || path == "" && len(between) == 1 {
			return c.Network, nil
		}
		choices = append(choices, string(c.path))
	}
	return nil, fmt.Errorf("%s measured %s; give path one of them", r.Name, strings.Join(choices, ", "))
}

// Genuine returns a result's TCP or RDMA hardware between hosts, if it is known to have measured that.
func Genuine(r *results.Result, role Role) (*Network, bool) {
	return first(candidates(r), map[Role]medium{Standard: tcpMedium, RDMA: rdmaMedium}[role])
}

func first(all []candidate, media ...medium) (*Network, bool) {
	for _, m := range media {
		if i := slices.IndexFunc(all, func(c candidate) bool { return c.medium == m }); i >= 0 {
			return all[i].Network, true
		}
	}
	return nil, false
}

// candidates puts mpi first.
func candidates(r *results.Result) []candidate {
	paths, byPath := []results.Path{results.PathMPI}, map[results.Path][]curves.Curve{}
	for _, c := range curves.Of(r) {
		if c.Memory != "gpu" && len(curveOf(c)) > 0 {
			byPath[c.Path] = append(byPath[c.Path], c)
			if !slices.Contains(paths, c.Path) {
				paths = append(paths, c.Path)
			}
		}
	}
	var all []candidate
	for _, path := range paths {
		if pingPong, ok := pick(byPath[path], pingPongProbes); ok {
			all = append(all, candidate{path, networkOf(r, pingPong, byPath[path])})
		}
	}
	return all
}

// pick returns the best single-stream curve of the probes: between hosts if there is one.
func pick(all []curves.Curve, probes []string) (curves.Curve, bool) {
	unsuited := func(c curves.Curve) bool { return c.Streams > 1 || !slices.Contains(probes, c.Probe) }
	all = slices.DeleteFunc(slices.Clone(all), unsuited)
	if len(all) == 0 {
		return curves.Curve{}, false
	}
	order := func(c curves.Curve) int {
		if c.Hosts == 1 {
			return len(probes) + slices.Index(probes, c.Probe)
		}
		return slices.Index(probes, c.Probe)
	}
	return slices.MinFunc(all, func(a, b curves.Curve) int {
		// A rewritten curve beside a reused one is a few points.
		return cmp.Or(cmp.Compare(order(a), order(b)), cmp.Compare(a.Buffers, b.Buffers))
	}), true
}

func networkOf(r *results.Result, pingPong curves.Curve, all []curves.Curve) *Network {
	tool := pingPong.Points[0].Origin.Tool
	n := &Network{Name: fmt.Sprintf("%s, path %s", r.Name, pingPong.Path), Source: tool, Origin: workload.Imported}
	if tool == "mpibench" {
		n.Origin = workload.Measured
	}
	// An import of an MPI benchmark may have been given any path.
	n.withoutMPI = (tool == "mpibench" || tool == "perftest") && pingPong.Path != results.PathMPI
	all = slices.DeleteFunc(slices.Clone(all), func(c curves.Curve) bool { return c.ConflictsWith(pingPong) })
	streaming, _ := pick(all, streamingProbes)
	if (streaming.Hosts == 1) != (pingPong.Hosts == 1) && streaming.Hosts*pingPong.Hosts > 0 {
		streaming = curves.Curve{}
	}
	n.pingPong, n.streaming = curveOf(pingPong), curveOf(streaming)
	// Large messages leave the clearer trace in the counters.
	carrier := cmp.Or(streaming.Carrier, pingPong.Carrier)
	carrier.Software = pingPong.Software || streaming.Software
	n.medium, n.lineRate = mediumOf(r, pingPong.Series, carrier), float64(carrier.LineRateMbit)*1e6/8
	for _, c := range all {
		manyFlows := c.Streams > 1 && c.Probe == "bandwidth" || c.Ranks > c.Hosts && c.Probe == "message-rate"
		switch {
		case manyFlows && c.Hosts >= 2:
			n.shared = max(n.shared, curveOf(c).rate()/float64(c.Hosts/2))
		case c.Unit == results.Microseconds && c.Statistic == results.StatisticMean: // looked up by the name of an Op
			if n.medium.local() {
				c.Hosts = c.Ranks // each rank stands in for a node
			}
			n.collectives = append(n.collectives, collectiveCurve{workload.Op(c.Probe), c.Ranks, c.Hosts, curveOf(c)})
		}
	}
	n.mendStalls()
	n.caveats.ofResult(r, pingPong, streaming)
	return n
}

// ofResult adds the caveats of a result, and of the curves that were taken from it.
func (c *caveats) ofResult(r *results.Result, taken ...curves.Curve) {
	for _, curve := range taken {
		if curve.Variant != "" {
			c.warn("one-variant", fmt.Sprintf("%s has several variants of %s. Only the one with %s was used.",
				r.Name, curve.Probe, curve.Variant), "To use another, import its tables alone.")
		}
	}
	if !r.Complete {
		c.warn("incomplete-result", r.Name+" was cut short, so its curves may rest on a single launch.",
			"Measure again.")
	}
	for _, w := range r.Warnings {
		if w.Code == "oversubscribed-cpus" || w.Code == "cpus-busy" {
			c.warn(w.Code, r.Name+": "+w.Message, w.Advice)
		}
	}
}

func mediumOf(r *results.Result, s results.Series, carrier results.Carrier) medium {
	network := cmp.Or(carrier.Network, s.Path)
	if network == results.NetworkUDP {
		network = results.PathTCP // both go through the kernel's IP stack
	}
	hosts := map[string]bool{}
	for _, launch := range r.Launches {
		for _, rank := range launch.Ranks {
			if launch.Path == s.Path {
				hosts[rank.Host] = true
			}
		}
	}
	oneHost := cmp.Or(s.Hosts, len(hosts)) == 1
	switch {
	case carrier.Software:
		return softwareRDMA
	case network == results.PathTCP && oneHost:
		return loopback
	case network == results.PathTCP:
		return tcpMedium
	case network == results.PathRDMA && oneHost:
		return oneHostRDMA
	case network == results.PathRDMA:
		return rdmaMedium
	case network == results.PathShm || oneHost:
		return sharedMemory
	case r.Kind == results.KindRun && len(r.Hosts) > 0 && !slices.ContainsFunc(r.Hosts, hasAdapter):
		return withoutRDMA
	}
	return unknownMedium
}

func hasAdapter(h results.Host) bool {
	return slices.ContainsFunc(h.RDMAPorts, func(p results.RDMAPort) bool { return p.Kind != "software" })
}
