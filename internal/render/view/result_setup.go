package view

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// machineTable has a row for each set of hosts that are alike.
func machineTable(r *results.Result) page.Table {
	type alike = []results.Host
	columns := []columnOf[alike]{
		textColumn("Processor", func(h alike) string { return h[0].CPUModel }),
		rightColumn("CPUs", func(h alike) string { return unlessZero(h[0].CPUs) }),
		figureColumn("Memory (GiB)", func(h alike) float64 { return float64(h[0].Memory) / (1 << 30) }),
		textColumn("Kernel", func(h alike) string { return joinKnown(" ", h[0].Kernel, h[0].Arch) }),
		textColumn("Governor", func(h alike) string { return h[0].Governor }),
		textColumn("RDMA ports", func(h alike) string {
			return distinctWords(h[0].RDMAPorts, func(p results.RDMAPort) string {
				return joinKnown(" ", p.Name(), p.Kind, p.Firmware)
			})
		}),
	}
	groups := curves.Group(r.Hosts, func(h results.Host) (key string) {
		for _, column := range columns {
			key += column.cell(alike{h}) + "\x00"
		}
		return key
	})
	return tabulate("Hosts", groups, slices.Insert(columns, 0, textColumn("Hosts", hostNames))...)
}

func hostNames(hosts []results.Host) string {
	var names []string
	for _, h := range hosts {
		names = append(names, h.Name)
	}
	return hostlist.Compact(names)
}

// placementTable lists the ranks of each path's widest launch.
func placementTable(r *results.Result) page.Table {
	const mostRanks = 128
	type rank struct {
		results.Placement
		path results.Path
	}
	caption := "Where ranks ran"
	var ranks []rank
	for _, widest := range widestLaunches(r) {
		if len(widest.Ranks) > mostRanks {
			caption = fmt.Sprintf("Where the first %d ranks ran (result.json has all)", mostRanks)
		}
		for _, p := range widest.Ranks[:min(len(widest.Ranks), mostRanks)] {
			ranks = append(ranks, rank{p, widest.Path})
		}
	}
	return tabulate(caption, ranks,
		textColumn("Path", func(p rank) string { return string(p.path) }),
		rightColumn("Rank", func(p rank) string { return strconv.Itoa(p.Rank) }),
		textColumn("Host", func(p rank) string { return p.Host }),
		rightColumn("CPUs", func(p rank) string { return placementCPUs(p.Placement) }),
		textColumn("Interface", func(p rank) string { return joinKnown(" ", p.Interface, p.Address) }),
		textColumn("RDMA port", func(p rank) string { return rdmaChoiceWords(p.Placement) }),
		textColumn("Provider", func(p rank) string { return ofiWords(p.OFI) }),
		rightColumn("Peers", func(p rank) string { return unlessZero(p.Peers) }),
		figureColumn("Page size (KiB)", func(p rank) float64 { return float64(p.PageSize >> 10) }),
		figureColumn("Peak memory (MB)", func(p rank) float64 { return float64(p.PeakMemory) / 1e6 }),
	)
}

func ofiWords(used *results.OFI) string {
	if used == nil {
		return ""
	}
	return joinKnown(" on ", used.Provider, used.Domain)
}

func rdmaChoiceWords(p results.Placement) string {
	c := p.RDMA
	if c == nil {
		return ""
	}
	words := joinKnown(", ", c.Name(), c.LinkLayer)
	if p.OFI == nil { // a provider chooses its own
		words += ", GID " + strconv.Itoa(c.GIDIndex)
	}
	if c.MTU > 0 {
		words += ", MTU " + strconv.Itoa(c.MTU)
	}
	if c.Software {
		words += " (" + curves.SoftwareLabel + ")"
	}
	return words
}

func launchTable(r *results.Result) page.Table {
	return tabulate("Launches", r.Launches,
		rightColumn("Launch", func(l results.Launch) string { return strconv.Itoa(l.ID) }),
		textColumn("Path", func(l results.Launch) string { return string(l.Path) }),
		textColumn("Started (UTC)", func(l results.Launch) string {
			if l.Started.IsZero() {
				return ""
			}
			return l.Started.UTC().Format(time.TimeOnly)
		}),
		textColumn("Placement", placementWords),
		figureColumn("Cache line (ns)", func(l results.Launch) float64 { return l.CacheLineNanoseconds }),
		textColumn("Error counters that rose", func(l results.Launch) string {
			return page.Shorten(distinctWords(l.Counters, func(c results.Counter) string {
				if !c.Trouble() {
					return ""
				}
				return joinKnown(" ", c.Host, c.Device, c.Name, "+"+wholeNumber(float64(c.Value)))
			}), 200)
		}),
	)
}

func mpiVariableTable(r *results.Result) page.Table {
	variables := map[string]string{}
	for _, l := range r.Launches {
		if l.MPI != nil {
			maps.Copy(variables, l.MPI.Variables)
		}
	}
	return tabulate("Variables that tuned MPI", slices.Sorted(maps.Keys(variables)),
		textColumn("Variable", func(name string) string { return name }),
		textColumn("Value", func(name string) string { return variables[name] }))
}
