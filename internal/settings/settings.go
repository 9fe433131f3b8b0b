// Package settings is the one list of what a plan can be told, for both flags and scenario files.
package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/results"
)

// Setting is one choice. Probes and sizes depend on each other, and are not among them: see Sweep.
type Setting struct {
	// Flag and Key name it on the command line and in a scenario.
	Flag, Key string
	// Usage names the value in backquotes.
	Usage string
	// List is set for a setting that takes several values, separated by commas.
	List bool
	// Words are all the values that it takes, if they are few.
	Words []string
	Set   func(plan *results.Plan, text string) error
}

const (
	maxRanks   = 65536
	maxHosts   = 4096
	maxPerHost = 1024
)

var (
	paths   = []string{"shm", "tcp", "rdma", "mpi", "auto"}
	waits   = []string{"spin", "yield", "block"}
	buffers = []string{results.BuffersReused.String(), results.BuffersRewritten.String()}
)

// All lists the settings.
var All = []Setting{
	{Flag: "path", Key: "paths", List: true, Words: paths, Set: setPaths,
		Usage: "`paths` to measure: shm, tcp, rdma, mpi, auto (default: those that the hosts have, except mpi)"},
	count("ranks", "`number` of processes (default: 2, or 1 on each of several hosts)", 2, maxRanks,
		func(p *results.Plan, n int) { p.Ranks = n }),
	count("ranks-per-host", "`number` of processes on each host", 1, maxPerHost,
		func(p *results.Plan, n int) { p.RanksPerHost = n }),
	{Flag: "host-counts", Key: "host-counts", List: true, Set: setHostCounts,
		Usage: "repeat the run on the first so many hosts: `counts` such as 2,4,8 or 2:64"},
	count("repeats", "`number` of launches of fresh processes on each path", 1, 1000,
		func(p *results.Plan, n int) { p.Repeats = n }),
	duration("budget", "`time` for the whole run, such as 30s or 5m", func(p *results.Plan, d time.Duration) { p.Budget = d }),
	duration("timeout", "`time` without progress that ends the run (default 10s)", func(p *results.Plan, d time.Duration) { p.Timeout = d }),
	count("iterations", "fixed `number` of timed iterations (default: sample by time)", 1, 1_000_000_000,
		func(p *results.Plan, n int) { p.Iterations = n }),
	count("window", "fixed `number` of messages in flight in a stream (default 64, fewer on a slow link)", 1, 4096,
		func(p *results.Plan, n int) { p.Window = n }),
	{Flag: "cpus", Key: "cpus", List: true, Set: setCPUs, Usage: "`CPUs` for the ranks of each host, in order, such as 0,4-7"},
	count("streams", "`number` of connections, with a thread each, for the bandwidth probes", 1, 64,
		func(p *results.Plan, n int) { p.Streams = n }),
	{Flag: "wait", Key: "wait", Words: waits, Set: setWait,
		Usage: "`how` ranks wait: spin, yield, block (default: spin, or yield where CPUs are shared)"},
	{Flag: "buffers", Key: "buffers", Words: buffers, Set: setBuffers,
		Usage: "`state` of the buffers: reused, as in OSU, or rewritten before each iteration (default reused)"},
	{Flag: "device", Key: "devices", List: true,
		Usage: "RDMA `devices` as NAME[:PORT]: one for all ranks, or one for each rank of a host",
		Set:   func(p *results.Plan, text string) (err error) { p.Network.Devices, err = devices(text); return err }},
	{Flag: "exclude-device", Key: "exclude-devices", List: true,
		Usage: "`devices` that are never chosen, and whose counters are never read",
		Set: func(p *results.Plan, text string) (err error) {
			p.Network.ExcludedDevices, err = devices(text)
			return err
		}},
	count("gid-index", "`index` of the RDMA GID (default: a routable RoCE v2 one)", 0, 255,
		func(p *results.Plan, n int) { p.Network.GIDIndex = &n }),
	count("service-level", "RDMA service `level`", 0, 15, func(p *results.Plan, n int) { p.Network.ServiceLevel = n }),
	count("traffic-class", "RDMA traffic `class`", 0, 255, func(p *results.Plan, n int) { p.Network.TrafficClass = n }),
	{Flag: "mpi-library", Key: "mpi-library", Usage: "the libmpi `file` for the mpi path (default: the launcher's own)",
		Set: func(p *results.Plan, text string) error { p.Network.MPILibrary = text; return nil }},
}

// Check refuses settings that contradict each other.
func Check(p *results.Plan) error {
	if p.Ranks > 0 && len(p.HostCounts) > 0 {
		return fmt.Errorf("ranks cannot stay at %d while host-counts varies the hosts; give ranks-per-host instead", p.Ranks)
	}
	for _, device := range p.Network.Devices {
		name, _, _ := strings.Cut(device, ":")
		if slices.Contains(p.Network.ExcludedDevices, name) || slices.Contains(p.Network.ExcludedDevices, device) {
			return fmt.Errorf("device %s is both chosen and excluded; drop one of the two", device)
		}
	}
	return nil
}

func count(name, usage string, least, most int, set func(*results.Plan, int)) Setting {
	return Setting{Flag: name, Key: name, Usage: usage, Set: func(p *results.Plan, text string) error {
		n, err := parseCount(text, least, most)
		set(p, n)
		return err
	}}
}

func duration(name, usage string, set func(*results.Plan, time.Duration)) Setting {
	return Setting{Flag: name, Key: name, Usage: usage, Set: func(p *results.Plan, text string) error {
		d, err := parseDuration(text)
		set(p, d)
		return err
	}}
}

func setPaths(p *results.Plan, text string) error {
	words, err := chooseAll("path", text, paths)
	p.Paths = nil
	for _, word := range words {
		p.Paths = append(p.Paths, results.Path(word))
	}
	return err
}

func setWait(p *results.Plan, text string) error {
	word, err := Choose("way to wait", text, waits)
	p.Wait = results.Wait(word)
	return err
}

// setBuffers applies to every point, so it drops the sizes that a scenario singled out for rewriting.
func setBuffers(p *results.Plan, text string) error {
	word, err := Choose("state of the buffers", text, buffers)
	if err != nil {
		return err
	}
	p.Probes = slices.Clone(p.Probes)
	for i := range p.Probes {
		p.Probes[i].Rewritten = nil
	}
	return p.Buffers.UnmarshalText([]byte(word))
}

func setHostCounts(p *results.Plan, text string) (err error) {
	p.HostCounts, _, err = parseSeries(text, func(text string) (int, error) { return parseCount(text, 1, maxHosts) })
	return err
}

func setCPUs(p *results.Plan, text string) error {
	const lastCPU = 8191
	items, err := split(text)
	p.CPUs = nil
	for _, item := range items {
		first, last, isRange := strings.Cut(item, "-")
		if !isRange {
			last = first
		}
		low, errLow := parseCount(first, 0, lastCPU)
		high, errHigh := parseCount(last, low, lastCPU)
		if errLow != nil || errHigh != nil || len(p.CPUs)+high-low > lastCPU {
			return fmt.Errorf("%q is not a CPU or a rising range of CPUs from 0 to %d; write them like 0,4-7", item, lastCPU)
		}
		for cpu := low; cpu <= high; cpu++ {
			p.CPUs = append(p.CPUs, cpu)
		}
	}
	return err
}

func devices(text string) ([]string, error) {
	form := regexp.MustCompile(`^[\w.@-]{1,64}(:[1-9]\d{0,2})?$`)
	items, err := split(text)
	for _, item := range items {
		if !form.MatchString(item) {
			return nil, fmt.Errorf("%q is not a device; write NAME or NAME:PORT, like mlx5_0:1", item)
		}
	}
	return items, err
}
