// Package settings is the one list of what a plan can be told, for both flags and scenario files.
package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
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
	// Switch is set for one that is true or false, and whose flag needs no value.
	Switch bool
	// Words are all the values that it takes, if they are few.
	Words []string
	// Set reads typed text into a plan.
	Set func(plan *results.Plan, text string) error

	// get returns the plan's values as they would be typed, and none if the plan leaves them to the run.
	get func(plan *results.Plan) []string
}

const (
	maxRanks   = 65536
	maxHosts   = 4096
	maxPerHost = 1024
	maxCPUs    = 8192
)

var (
	pathNames = paths.Names(func(*transport.Driver) bool { return true })
	waits     = []string{"spin", "yield", "block"}
	buffers   = []string{results.BuffersReused.String(), results.BuffersRewritten.String()}
)

// All lists the settings.
var All = []Setting{
	{
		Flag: "path", Key: "paths", List: true, Words: pathNames,
		Usage: "`paths` to measure: " + strings.Join(pathNames, ", ") + " (default: those that the hosts have, except mpi)",
		Set:   setPaths, get: func(p *results.Plan) []string { return typed(p.Paths...) },
	},
	count("ranks", "`number` of processes (default: 2, or 1 on each of several hosts)",
		2, maxRanks, func(p *results.Plan) *int { return &p.Ranks }),
	count("ranks-per-host", "`number` of processes on each host",
		1, maxPerHost, func(p *results.Plan) *int { return &p.RanksPerHost }),
	{
		Flag: "host-counts", Key: "host-counts", List: true,
		Usage: "repeat the run on the first so many hosts: `counts` such as 2,4,8 or 2:64",
		Set:   setHostCounts, get: func(p *results.Plan) []string { return typed(p.HostCounts...) },
	},
	{
		Flag: "repeats", Key: "repeats",
		Usage: "`number` of launches of fresh processes on each path, or a range such as 10-60 for as many as fit",
		Set:   setRepeats, get: getRepeats,
	},
	{
		Flag: "pairs", Key: "pairs", Words: pairings,
		Usage: "`hosts` of the two-rank probes: the first pair, or a ring of pairs that take turns (default first)",
		Set:   setPairs, get: getPairs,
	},
	{
		Flag: "env", Key: "env", List: true, Usage: "`NAME=VALUE` to set in every rank; may be repeated",
		Set: setEnvironment, get: func(p *results.Plan) []string { return p.Environment },
	},
	duration("budget", "`time` for the whole run, such as 30s or 5m",
		func(p *results.Plan) *time.Duration { return &p.Budget }),
	duration("timeout", "`time` without progress that ends the run (default 10s)",
		func(p *results.Plan) *time.Duration { return &p.Timeout }),
	count("iterations", "fixed `number` of timed iterations (default: sample by time)",
		1, 1_000_000_000, func(p *results.Plan) *int { return &p.Iterations }),
	count("window", "fixed `number` of messages in flight in a stream (default 64, fewer on a slow link)",
		1, 4096, func(p *results.Plan) *int { return &p.Window }),
	{
		Flag: "cpus", Key: "cpus", List: true, Usage: "`CPUs` for the ranks of each host, in order, such as 0,4-7",
		Set: setCPUs, get: func(p *results.Plan) []string { return typed(p.CPUs...) },
	},
	count("streams", "`number` of connections, with a thread each, for the bandwidth probes",
		1, 64, func(p *results.Plan) *int { return &p.Streams }),
	{
		Flag: "wait", Key: "wait", Words: waits,
		Usage: "`how` ranks wait: spin, yield, block (default: spin, or yield where CPUs are shared)",
		Set:   setWait, get: func(p *results.Plan) []string { return typedUnlessZero(p.Wait) },
	},
	{
		Flag: "buffers", Key: "buffers", Words: buffers,
		Usage: "`state` of the buffers: reused, as in OSU, or rewritten before each iteration (default reused)",
		Set:   setBuffers, get: func(p *results.Plan) []string { return typed(p.Buffers) },
	},
	devices("device", "RDMA `devices` as NAME[:PORT]: one for all ranks, or one for each rank of a host",
		func(p *results.Plan) *[]string { return &p.Network.Devices }),
	devices("exclude-device", "`devices` that are never chosen, and whose counters are never read",
		func(p *results.Plan) *[]string { return &p.Network.ExcludedDevices }),
	{
		Flag: "gid-index", Key: "gid-index", Usage: "`index` of the RDMA GID (default: a routable RoCE v2 one)",
		Set: setGIDIndex, get: getGIDIndex,
	},
	count("service-level", "RDMA service `level`",
		0, 15, func(p *results.Plan) *int { return &p.Network.ServiceLevel }),
	{
		Flag: "traffic-class", Key: "traffic-class",
		Usage: "RDMA traffic `class` (default: as UCX chooses, which is usually 106 on RoCE v2)",
		Set:   setTrafficClass, get: getTrafficClass,
	},
	count("queue-pairs", "`number` of RDMA queue pairs that one thread uses for each peer (default 1)",
		1, 64, func(p *results.Plan) *int { return &p.Network.RDMA.QueuePairs }),
	{
		Flag: "inline", Key: "inline", Usage: "most `bytes` that RDMA sends inline (default: up to 220)",
		Set: setInline, get: getInline,
	},
	{
		Flag: "mtu", Key: "mtu", Usage: "RDMA path MTU, in `bytes` (default: the lower of the two ports')",
		Set: setMTU, get: func(p *results.Plan) []string { return typedUnlessZero(p.Network.RDMA.MTU) },
	},
	{
		Flag: "pkey", Key: "pkey",
		Usage: "InfiniBand partition `key`, such as 0x8001 (default: one that all ranks share)",
		Set:   setPKey, get: getPKey,
	},
	count("flow-label", "RDMA flow `label`",
		0, 1<<20-1, func(p *results.Plan) *int { return &p.Network.RDMA.FlowLabel }),
	{
		Flag: "relaxed-ordering", Key: "relaxed-ordering", Words: onOrOff,
		Usage: "`state` of PCIe relaxed ordering for RDMA: on or off (default: on where it can be had)",
		Set:   setRelaxedOrdering, get: getRelaxedOrdering,
	},
	{
		Flag: "rdma-cm", Key: "rdma-cm", Switch: true, Words: trueOrFalse,
		Usage: "connect RoCE through rdma_cm, as iWARP always does",
		Set:   setConnectionManager, get: getConnectionManager,
	},
	{
		Flag: "provider", Key: "provider",
		Usage: "libfabric's provider for the ofi path: a `name` such as efa, cxi, opx or tcp (default: the adapter's own)",
		Set:   setProvider, get: func(p *results.Plan) []string { return typedUnlessZero(p.Network.Provider) },
	},
	{
		Flag: "mpi-library", Key: "mpi-library",
		Usage: "the libmpi `file` for the mpi path (default: the launcher's own)",
		Set:   setMPILibrary, get: func(p *results.Plan) []string { return typed(p.Network.MPILibrary) },
	},
}

// count makes the setting of a whole number, for which zero in a plan means the default.
func count(name, usage string, least, most int, field func(*results.Plan) *int) Setting {
	return Setting{
		Flag: name, Key: name, Usage: usage,
		Set: func(p *results.Plan, text string) (err error) {
			*field(p), err = units.ParseCount(text, least, most)
			return err
		},
		get: func(p *results.Plan) []string { return typedUnlessZero(*field(p)) },
	}
}

func duration(name, usage string, field func(*results.Plan) *time.Duration) Setting {
	return Setting{
		Flag: name, Key: name, Usage: usage,
		Set: func(p *results.Plan, text string) (err error) {
			*field(p), err = parseDuration(text)
			return err
		},
		get: func(p *results.Plan) []string { return typed(*field(p)) },
	}
}

func devices(flag, usage string, field func(*results.Plan) *[]string) Setting {
	return Setting{
		Flag: flag, Key: flag + "s", Usage: usage, List: true,
		Set: func(p *results.Plan, text string) (err error) {
			*field(p), err = parseDevices(text)
			return err
		},
		get: func(p *results.Plan) []string { return *field(p) },
	}
}

// typed writes values as a user would type them.
func typed[T any](values ...T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return texts
}

func typedUnlessZero[T comparable](value T) []string {
	var zero T
	if value == zero {
		return nil
	}
	return typed(value)
}

func setGIDIndex(p *results.Plan, text string) error {
	index, err := units.ParseCount(text, 0, 255)
	p.Network.GIDIndex = &index
	return err
}

func getGIDIndex(p *results.Plan) []string {
	if p.Network.GIDIndex == nil {
		return nil
	}
	return typed(*p.Network.GIDIndex)
}

func setMPILibrary(p *results.Plan, text string) error {
	p.Network.MPILibrary = text
	return nil
}

var providerForm = regexp.MustCompile(`^\w{1,32}(;\w{1,32}){0,3}$`)

func setProvider(p *results.Plan, text string) error {
	p.Network.Provider = strings.ToLower(strings.TrimSpace(text))
	if !providerForm.MatchString(p.Network.Provider) {
		return fmt.Errorf("%.80q is not a provider; name one, like efa or 'udp;ofi_rxd'", text)
	}
	return nil
}

func setPaths(p *results.Plan, text string) error {
	words, err := chooseAll("path", text, pathNames)
	p.Paths = nil
	for _, word := range words {
		p.Paths = append(p.Paths, results.Path(word))
	}
	return err
}

func setWait(p *results.Plan, text string) error {
	word, err := suggest.Choose("way to wait", text, waits)
	p.Wait = results.Wait(word)
	return err
}

// setBuffers applies to every point, so it drops the sizes that a scenario singled out for rewriting.
func setBuffers(p *results.Plan, text string) error {
	word, err := suggest.Choose("state of the buffers", text, buffers)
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
	p.HostCounts, _, err = parseSeries(text, func(text string) (int, error) { return units.ParseCount(text, 1, maxHosts) })
	return err
}

func setCPUs(p *results.Plan, text string) error {
	const lastCPU = maxCPUs - 1
	items, err := split(text)
	p.CPUs = nil
	for _, item := range items {
		first, last, isRange := strings.Cut(item, "-")
		if !isRange {
			last = first
		}
		low, errLow := units.ParseCount(first, 0, lastCPU)
		high, errHigh := units.ParseCount(last, low, lastCPU)
		if errLow != nil || errHigh != nil || len(p.CPUs)+high-low > lastCPU {
			return fmt.Errorf("%q is not a CPU or a rising range of CPUs from 0 to %d; write them like 0,4-7", item, lastCPU)
		}
		for cpu := low; cpu <= high; cpu++ {
			p.CPUs = append(p.CPUs, cpu)
		}
	}
	return err
}

var deviceForm = regexp.MustCompile(`^[\w.@-]{1,64}(:[1-9]\d{0,2})?$`)

func parseDevices(text string) ([]string, error) {
	items, err := split(text)
	for _, item := range items {
		if !deviceForm.MatchString(item) {
			return nil, fmt.Errorf("%q is not a device; write NAME or NAME:PORT, like mlx5_0:1", item)
		}
	}
	return items, err
}
