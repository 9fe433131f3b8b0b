package sinfo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
)

// Partition returns the nodes of some partitions, whose names are parted by commas. Nodes that are drained or down
// are included, since those are the ones that wait to be accepted. It leaves out nodes that are powered down and,
// with spareJobs, those that run jobs. The note says which, and is empty if there are none.
func Partition(all []Node, names string, spareJobs bool) (hosts []hostlist.Host, note string, err error) {
	wanted := strings.Split(strings.ReplaceAll(names, " ", ""), ",")
	if err := checkPartitions(all, wanted); err != nil {
		return nil, "", err
	}
	var busy, off, reasons []string
	seen := map[string]bool{}
	for _, n := range all {
		if !slices.Contains(wanted, n.Partition) || seen[n.Name] {
			continue
		}
		seen[n.Name] = true
		host := hostlist.Host{Name: n.Name}
		if err := host.Check(); err != nil {
			return nil, "", err
		}
		switch {
		case n.IsPoweredDown():
			off = append(off, n.Name)
		case n.RunsJobs() && spareJobs:
			busy = append(busy, n.Name)
		default:
			hosts = append(hosts, host)
		}
	}
	if len(busy) > 0 {
		reasons = append(reasons, hostlist.Compact(busy)+" (running jobs)")
	}
	if len(off) > 0 {
		reasons = append(reasons, hostlist.Compact(off)+" (powered down)")
	}
	if len(hosts) == 0 {
		return nil, "", fmt.Errorf("no node is free: %s; to use them anyway, give --hosts", strings.Join(reasons, ", "))
	}
	if len(reasons) > 0 {
		note = "Leaving out " + strings.Join(reasons, " and ") + "."
	}
	return hosts, note, nil
}

func checkPartitions(all []Node, wanted []string) error {
	var known []string
	for _, n := range all {
		known = append(known, n.Partition)
	}
	slices.Sort(known)
	known = slices.Compact(known)
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no partition %.60q with nodes; use one of %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}
