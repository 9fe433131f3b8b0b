package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// curve notes how two curves were measured differently.
func (l *changeList) curve(m match) {
	path := pathName(m.after.Path)
	l.note("", "path", string(m.before.Path), string(m.after.Path))
	l.note("", path+" waiting", string(m.before.Wait), string(m.after.Wait))
	l.note("", m.name+" host count", whole(m.before.Hosts), whole(m.after.Hosts))
	points := common(m)
	l.conditions(path, m.before.Points[0].Conditions, m.after.Points[0].Conditions)
	for _, f := range []struct {
		what string
		of   func(results.Point) string
	}{
		{"measured by", func(p results.Point) string { return strings.TrimSpace(p.Origin.Tool + " " + p.Origin.Version) }},
		{path + " carried by", func(p results.Point) string {
			return strings.TrimSpace(string(p.Carrier.Network) + " " + p.Carrier.Device)
		}},
		{m.name + " window", func(p results.Point) string { return whole(p.Window) }},
		{m.name + " algorithm", func(p results.Point) string { return p.Algorithm }},
	} {
		var olds, news []string
		for _, both := range points {
			if was, is := f.of(both[0]), f.of(both[1]); was != is && was != "" && is != "" {
				olds, news = append(olds, was), append(news, is)
			}
		}
		l.note("", f.what, strings.Join(slices.Compact(olds), ", "), strings.Join(slices.Compact(news), ", "))
	}
}

// conditions notes how two imports' conditions differ, except those that have fields of their own.
func (l *changeList) conditions(path string, before, after map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if !slices.Contains([]string{"device", "window", "version", "kernel", "MPI library"}, name) {
			l.note("", path+" "+name, before[name], after[name])
		}
	}
}

// launches notes how placement, devices and the MPI library differ, going by the old side's first launch
// and the first new one that was placed like it, if any was.
func (l *changeList) launches(path string, olds, news []results.Launch) {
	if len(olds) == 0 || len(news) == 0 {
		return
	}
	a := olds[0]
	placed := placement(a)
	b := news[max(slices.IndexFunc(news, func(other results.Launch) bool { return placement(other) == placed }), 0)]
	if a.MPI != nil && b.MPI != nil {
		l.note("", "MPI library", a.MPI.Library, b.MPI.Library)
		l.note("", "MPI version", a.MPI.Version, b.MPI.Version)
		if a.MPI.Dependencies != nil && b.MPI.Dependencies != nil {
			l.settings("%s version", a.MPI.Dependencies, b.MPI.Dependencies)
		}
		l.settings("MPI variable %s", a.MPI.Variables, b.MPI.Variables)
	}
	l.note("", "placement", placement(a), placement(b))
	for _, f := range []struct {
		what string
		of   func(results.Placement) string
	}{
		{"CPUs of the ranks", pinning},
		{"page size of the buffers", pageSize},
		{path + " interface", func(p results.Placement) string { return p.Interface }},
		{"libfabric version", func(p results.Placement) string { return ofiOf(p).Version }},
		{"libfabric provider", func(p results.Placement) string { return ofiOf(p).Provider }},
		{"RDMA path MTU", func(p results.Placement) string { return whole(rdmaOf(p).MTU) }},
		{"RDMA GID type", func(p results.Placement) string { return rdmaOf(p).GIDType }},
		{"RDMA partition key", func(p results.Placement) string { return rdmaOf(p).PKey }},
	} {
		l.note("", f.what, distinct(a.Ranks, f.of), distinct(b.Ranks, f.of))
	}
	l.rdmaTuning(a, b)
}

// placement says which hosts the ranks ran on, and whether neighbouring ranks shared one.
func placement(launch results.Launch) string {
	var hosts []string
	for _, rank := range launch.Ranks {
		hosts = append(hosts, rank.Host)
	}
	if len(hosts) == 0 {
		return ""
	}
	blocks := len(slices.Compact(slices.Clone(hosts)))
	slices.Sort(hosts)
	hosts = slices.Compact(hosts)
	text := fmt.Sprintf("%d ranks on %s", len(launch.Ranks), hostlist.Compact(hosts))
	if blocks > len(hosts) {
		text += ", dealt in turn"
	}
	return text
}

func pinning(p results.Placement) string {
	if len(p.CPUs) == 0 {
		return "not pinned"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(p.CPUs), "[]"), " ", "+")
}

// pageSize names an unknown size too. A result without one may have had huge pages, which speed large messages.
func pageSize(p results.Placement) string {
	switch {
	case p.PageSize > 0:
		return units.Bytes(p.PageSize)
	case p.PeakMemory > 0:
		return "not recorded"
	}
	return ""
}

func ofiOf(p results.Placement) results.OFI {
	if p.OFI == nil {
		return results.OFI{}
	}
	return *p.OFI
}

func rdmaOf(p results.Placement) results.RDMAChoice {
	if p.RDMA == nil {
		return results.RDMAChoice{}
	}
	return *p.RDMA
}

// distinct lists the different values that the ranks have, in the ranks' order.
func distinct(ranks []results.Placement, of func(results.Placement) string) string {
	var values []string
	seen := map[string]bool{"": true}
	for _, rank := range ranks {
		if v := of(rank); !seen[v] {
			seen[v], values = true, append(values, v)
		}
	}
	return strings.Join(values, ", ")
}
