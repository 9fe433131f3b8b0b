package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// absent stands for a part or a setting that one side is known to lack. An unknown one is empty.
const absent = "(none)"

// changeList gathers changes, with one entry for all the hosts that changed alike.
type changeList struct {
	changes []Change
	index   map[[3]string]int
}

// note records a difference. A value that either side does not know is no change.
func (l *changeList) note(host, what, before, after string) {
	if before == after || before == "" || after == "" {
		return
	}
	key := [3]string{what, before, after}
	i, seen := l.index[key]
	if !seen {
		i = len(l.changes)
		l.index[key] = i
		l.changes = append(l.changes, Change{What: what, Hosts: []string{}, Old: before, New: after})
	}
	if host != "" {
		l.changes[i].Hosts = append(l.changes[i].Hosts, host)
	}
}

// changes lists what differs between two results, other than their figures.
func changes(before, after *results.Result, matches []match) []Change {
	l := &changeList{changes: []Change{}, index: map[[3]string]int{}}
	l.hosts(before.Hosts, after.Hosts)
	l.pods(before, after)
	for _, m := range matches {
		l.curve(m)
		l.launches(pathName(m.after.Path), launchesOf(m.before, before), launchesOf(m.after, after))
	}
	l.plans(before.Plan, after.Plan)
	l.scans(before.Scan, after.Scan)
	if before.Kind != results.KindImport && after.Kind != results.KindImport {
		l.note("", "mpibench version", before.Tool.Version, after.Tool.Version)
	}
	if len(before.Labels) > 0 && len(after.Labels) > 0 {
		l.settings("label %s", before.Labels, after.Labels)
	}
	return l.changes
}

// settings notes each entry that differs, under its name as the format writes it.
func (l *changeList) settings(format string, before, after map[string]string) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		l.note("", fmt.Sprintf(format, name), cmp.Or(before[name], absent), cmp.Or(after[name], absent))
	}
}

// hosts compares each host with its former self. Where a job got other hosts, they are taken in order.
func (l *changeList) hosts(olds, news []results.Host) {
	if len(olds) == 0 || len(news) == 0 {
		return
	}
	byName := func(hosts []results.Host) map[string]results.Host {
		named := map[string]results.Host{}
		for _, h := range hosts {
			named[h.Name] = h
		}
		return named
	}
	was, is := byName(olds), byName(news)
	l.note("", "hosts", hostlist.Compact(slices.Sorted(maps.Keys(was))), hostlist.Compact(slices.Sorted(maps.Keys(is))))
	gone := slices.DeleteFunc(slices.Clone(olds), func(h results.Host) bool { return is[h.Name].Name != "" })
	for _, host := range news {
		old, stayed := was[host.Name]
		if !stayed {
			if len(gone) == 0 {
				continue
			}
			old, gone = gone[0], gone[1:]
		}
		l.host(old, host)
	}
}

func (l *changeList) host(a, b results.Host) {
	l.note(b.Name, "kernel", a.Kernel, b.Kernel)
	l.note(b.Name, "CPU", a.CPUModel, b.CPUModel)
	l.note(b.Name, "CPU count", whole(a.CPUs), whole(b.CPUs))
	l.note(b.Name, "CPU governor", a.Governor, b.Governor)
	l.note(b.Name, "TCP congestion control", a.TCPCongestionControl, b.TCPCongestionControl)
	if a.Setup != nil && b.Setup != nil {
		l.note(b.Name, "MPI version", a.Setup.MPIVersion, b.Setup.MPIVersion)
	}
	olds, news := devices(a), devices(b)
	for _, name := range slices.Sorted(maps.Keys(olds)) {
		if facts, stayed := news[name]; stayed {
			for i, f := range facts {
				l.note(b.Name, name+" "+f.name, olds[name][i].value, f.value)
			}
		} else if len(news) > 0 && !isContainerLink(a, name) {
			l.note(b.Name, name, "present", absent)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(news)) {
		if _, was := olds[name]; !was && len(olds) > 0 && !isContainerLink(b, name) {
			l.note(b.Name, name, absent, "present")
		}
	}
}

// isContainerLink reports whether a device is one of the veth links that come and go with containers.
func isContainerLink(h results.Host, device string) bool {
	i := slices.IndexFunc(h.Interfaces, func(i results.Interface) bool { return i.Name == device })
	return i >= 0 && h.Interfaces[i].Kind == "veth"
}

type fact struct{ name, value string }

// devices lists the same facts, in the same order, for each interface and each RDMA port.
func devices(h results.Host) map[string][]fact {
	all := map[string][]fact{}
	for _, i := range h.Interfaces {
		all[i.Name] = []fact{
			{"state", i.State}, {"MTU", whole(i.MTU)}, {"link rate", rate(i.SpeedMbit)},
			{"driver", strings.TrimSpace(i.Driver + " " + i.DriverVersion)}, {"firmware", i.Firmware},
			{"PCIe link", pcie(i.PCI)}, {"bond mode", i.BondMode}, {"IPoIB mode", i.IPoIBMode}, {"flow control", i.Pause},
		}
	}
	for _, p := range h.RDMAPorts {
		all["RDMA port "+p.Name()] = []fact{
			{"state", p.State}, {"kind", p.Kind}, {"link rate", rate(p.SpeedMbit)},
			{"driver", strings.TrimSpace(p.Driver + " " + p.DriverVersion)}, {"firmware", p.Firmware},
			{"PCIe link", pcie(p.PCI)},
		}
	}
	return all
}

func whole(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func rate(mbit int) string {
	if mbit <= 0 {
		return ""
	}
	return units.BitRate(float64(mbit))
}

func pcie(p results.PCI) string {
	if p.Lanes == 0 {
		return ""
	}
	return fmt.Sprintf("%g GT/s x%d", p.SpeedGT, p.Lanes)
}
