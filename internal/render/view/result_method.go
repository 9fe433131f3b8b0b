package view

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/carrier"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

const startLayout = "2006-01-02 15:04 UTC"

const methodKey = "Each launch starts fresh processes, and gives a figure: its timed work over its timed time. " +
	"The report shows the median launch. From 6 launches up, low and high bound that median with 95% confidence; " +
	"with fewer they are the extreme launches. MB is 1,000,000 bytes, and MiB is 1,048,576."

// allFacts say what ran, and where.
func (o overlay) allFacts() []page.Block {
	var blocks []page.Block
	var imports page.Facts // a line each
	for i, r := range o.results {
		if len(o.results) > 1 && r.Kind == results.KindImport {
			imports = append(imports, page.Fact{Name: o.names[i], Value: "imported from " + originWords(r)})
		} else {
			blocks = append(blocks, o.facts(i))
		}
	}
	return append(blocks, imports)
}

// method is all that a reader needs to judge or to repeat the measurement.
func (o overlay) method() []page.Block {
	blocks := []page.Block{page.Heading("How it was measured")}
	if slices.ContainsFunc(o.results, func(r *results.Result) bool { return r.Kind == results.KindRun }) {
		blocks = append(blocks, page.Paragraph(methodKey))
	}
	for i, r := range o.results {
		for _, table := range []page.Table{machineTable(r), placementTable(r), launchTable(r), mpiVariableTable(r)} {
			if caption := table.Caption; len(table.Rows) > 0 {
				table.Caption = ""
				blocks = append(blocks, page.Details{Summary: o.about(i, caption), Blocks: []page.Block{table}})
			}
		}
	}
	if len(blocks) == 1 {
		return nil
	}
	return blocks
}

func (o overlay) facts(source int) page.Facts {
	r := o.results[source]
	var facts page.Facts
	add := func(name string, parts ...string) {
		if value := joinKnown("; ", parts...); value != "" {
			facts = append(facts, page.Fact{Name: name, Value: value})
		}
	}
	if len(o.results) > 1 {
		add("Result", o.names[source])
	}
	if r.Kind == results.KindRun {
		add("Run", runTimes(r), strings.TrimSpace("mpibench "+r.Tool.Version))
		add("Scenario", planWords(r.Plan))
	}
	add("Imported from", originWords(r))
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		labels = append(labels, key+"="+r.Labels[key])
	}
	add("Labels", labels...)
	add("Processor", distinctWords(r.Hosts, func(h results.Host) string { return h.CPUModel }))
	for _, widest := range widestLaunches(r) {
		add("Path "+string(widest.Path), placementWords(widest), o.carrierWords(source, widest.Path))
	}
	add("MPI library", distinctWords(r.Launches, func(l results.Launch) string {
		if l.MPI == nil {
			return ""
		}
		version, _, _ := strings.Cut(l.MPI.Version, "\n")
		parts := []string{strings.TrimSpace(page.Shorten(version, 60) + " (" + l.MPI.Library + ")")}
		for _, name := range slices.Sorted(maps.Keys(l.MPI.Dependencies)) {
			parts = append(parts, name+" "+l.MPI.Dependencies[name])
		}
		return strings.Join(parts, ", ")
	}))
	return facts
}

// widestLaunches returns each path's first launch of those with the most ranks.
func widestLaunches(r *results.Result) []results.Launch {
	byRanks := func(a, b results.Launch) int { return len(a.Ranks) - len(b.Ranks) }
	var widest []results.Launch
	for _, same := range curves.Group(r.Launches, func(l results.Launch) results.Path { return l.Path }) {
		widest = append(widest, slices.MaxFunc(same, byRanks))
	}
	return widest
}

// originWords names the other tools that measured a result.
func originWords(r *results.Result) string {
	hasVersion := map[string]bool{}
	for _, p := range r.Points {
		hasVersion[p.Origin.Tool] = hasVersion[p.Origin.Tool] || p.Origin.Version != ""
	}
	return page.Shorten(distinctWords(r.Points, func(p results.Point) string {
		if p.Origin.Tool == "mpibench" || p.Origin.Version == "" && hasVersion[p.Origin.Tool] {
			return ""
		}
		return strings.TrimSpace(p.Origin.Tool + " " + p.Origin.Version)
	}), 300)
}

func runTimes(r *results.Result) string {
	switch {
	case r.Started.IsZero():
		return ""
	case r.Finished.After(r.Started):
		took := r.Finished.Sub(r.Started).Round(100 * time.Millisecond)
		return r.Started.UTC().Format(startLayout) + ", for " + took.String()
	}
	return r.Started.UTC().Format(startLayout)
}

func planWords(plan *results.Plan) string {
	if plan == nil {
		return ""
	}
	words := cmp.Or(plan.Scenario, "unnamed") + ", with " + units.Count(plan.Repeats, "launch") + " of each path"
	if plan.Iterations > 0 {
		words += " and " + units.Count(plan.Iterations, "iteration")
	}
	if plan.Window > 0 {
		words += "; window " + strconv.Itoa(plan.Window)
	}
	return words
}

// placementWords says where a launch's ranks ran, and how they waited.
func placementWords(l results.Launch) string {
	if len(l.Ranks) == 0 {
		return ""
	}
	var hosts []string
	for _, same := range curves.Group(l.Ranks, func(p results.Placement) string { return p.Host }) {
		hosts = append(hosts, same[0].Host)
	}
	words := units.Count(len(l.Ranks), "rank") + " on " + page.Shorten(hostlist.Compact(hosts), 120)
	if cpus := distinctWords(l.Ranks, placementCPUs); cpus != "" && len(hosts) == 1 && len(l.Ranks) <= 8 {
		words += " (CPUs " + cpus + ")"
	}
	return joinKnown(", ", words, waitWords[l.Wait])
}

var waitWords = map[results.Wait]string{
	results.WaitSpin: "spinning", results.WaitYield: "yielding", results.WaitBlock: "blocking",
}

// carrierWords says which networks really carried a path.
func (o overlay) carrierWords(source int, path results.Path) string {
	own := o.byPath[resultPath{source, path}]
	var carriers []results.Carrier
	for _, c := range own {
		carriers = append(carriers, c.Carrier)
	}
	most := carrier.Agree(carriers...)
	if most.Network == "" && carrier.IsLibrary(path) && len(own) > 0 && o.results[source].Kind == results.KindRun {
		return "could not tell which network carried it"
	}
	var parts []string
	if most.Network != path && most.Network != "" {
		parts = append(parts, "over "+string(most.Network))
	}
	devices, traits := rdmaPortWords(o.results[source], path)
	traits = append(providerWords(o.results[source], path), traits...)
	if o.results[source].Kind == results.KindImport { // each of its curves may have another
		devices = page.Shorten(distinctWords(carriers, func(c results.Carrier) string { return c.Device }), 120)
	}
	devices = cmp.Or(devices, most.Device)
	if devices != "" {
		parts = append(parts, "through "+devices)
	}
	if slices.ContainsFunc(own, func(c curves.Curve) bool { return c.Software }) {
		traits = append(traits, curves.SoftwareLabel)
	} else if most.LineRateMbit > 0 {
		traits = append(traits, units.BitRate(float64(most.LineRateMbit)))
	}
	if traits != nil {
		parts = append(parts, "("+strings.Join(traits, ", ")+")")
	}
	return strings.Join(parts, " ")
}

// providerWords names the libfabric and the provider that a path's ranks used, if they used one.
func providerWords(r *results.Result, path results.Path) []string {
	var used []results.OFI
	for _, l := range r.Launches {
		for _, p := range l.Ranks {
			if l.Path == path && p.OFI != nil {
				used = append(used, *p.OFI)
			}
		}
	}
	if used == nil {
		return nil
	}
	return []string{
		"libfabric " + distinctWords(used, func(o results.OFI) string { return o.Version }),
		"provider " + distinctWords(used, func(o results.OFI) string { return o.Provider }),
	}
}

// rdmaPortWords lists the ports that a path's ranks used, and how they were set.
func rdmaPortWords(r *results.Result, path results.Path) (ports string, traits []string) {
	var chosen []results.RDMAChoice
	for _, l := range r.Launches {
		for _, p := range l.Ranks {
			if l.Path == path && p.RDMA != nil {
				chosen = append(chosen, *p.RDMA)
			}
		}
	}
	kinds := distinctWords(chosen, func(c results.RDMAChoice) string {
		if c.IWARP {
			return results.PortIWARP
		}
		return cmp.Or(c.GIDType, c.LinkLayer)
	})
	if kinds != "" {
		traits = append(traits, kinds)
	}
	if mtus := distinctWords(chosen, func(c results.RDMAChoice) string { return unlessZero(c.MTU) }); mtus != "" {
		traits = append(traits, "MTU "+mtus)
	}
	if len(chosen) > 0 && chosen[0].Tuning.QueuePairs > 1 {
		traits = append(traits, strconv.Itoa(chosen[0].Tuning.QueuePairs)+" queue pairs")
	}
	if len(chosen) > 0 && chosen[0].Tuning.ConnectionManager {
		traits = append(traits, "rdma_cm")
	}
	class := func(c results.RDMAChoice) string { return unlessZero(c.Tuning.TrafficClass) }
	if classes := distinctWords(chosen, class); classes != "" {
		traits = append(traits, "traffic class "+classes)
	}
	return page.Shorten(distinctWords(chosen, results.RDMAChoice.Name), 120), traits
}

func placementCPUs(p results.Placement) string { return distinctWords(p.CPUs, strconv.Itoa) }
