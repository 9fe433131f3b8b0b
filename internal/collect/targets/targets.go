// Package targets works out which hosts a command is to use, from its flags and its surroundings.
package targets

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/launch/sinfo"
)

// Choice is what the user said about hosts. A source that was not given is nil, and at most one is given.
type Choice struct {
	// Lists are host lists, File is a hostfile, and Partition names Slurm's partitions.
	// Selector holds the labels of nodes, which Request.Resolve looks up.
	Lists                     []string
	File, Partition, Selector *string
	// Exclude lists hosts to leave out, whatever their source.
	Exclude []string
	// NoLoad is set by a command that cannot disturb jobs, so that a partition's busy nodes are used too.
	NoLoad bool
}

// Named reports whether the user gave hosts. An empty value, as from an unset variable, counts.
func (c *Choice) Named() bool {
	return c.Lists != nil || c.File != nil || c.Partition != nil || c.Selector != nil
}

// Hosts returns the hosts that the user named, or else the planned ones, or else, if useJob is set, those of the
// batch job. It returns none for this host alone. Note is told of hosts that are left out, or wrongly excluded.
func (c *Choice) Hosts(ctx context.Context, planned []string, useJob bool, note func(string)) ([]hostlist.Host, error) {
	hosts, err := c.read(ctx, planned, useJob, note)
	if err != nil {
		return nil, err
	}
	return c.withoutExcluded(hosts, note)
}

func (c *Choice) withoutExcluded(hosts []hostlist.Host, note func(string)) ([]hostlist.Host, error) {
	list := strings.Join(c.Exclude, ",")
	if strings.Trim(list, ", ") == "" { // a script's list of bad hosts may be empty
		return hosts, nil
	}
	kept, unmatched, err := hostlist.Exclude(hosts, list)
	if err != nil {
		return nil, fmt.Errorf("--exclude: %w", err)
	}
	if len(unmatched) > 0 {
		note("mpibench: --exclude names " + hostlist.Compact(unmatched) + ", which is not among the hosts.")
	}
	return kept, nil
}

func (c *Choice) read(ctx context.Context, planned []string, useJob bool, note func(string)) ([]hostlist.Host, error) {
	var source string
	var hosts []hostlist.Host
	var err error
	switch {
	case c.Lists != nil:
		source = "--hosts"
		hosts, err = hostlist.Parse(strings.Join(c.Lists, ","))
	case c.File != nil:
		source = "--hostfile"
		hosts, err = hostlist.ReadFile(*c.File)
	case c.Partition != nil:
		source = "--partition"
		hosts, err = c.readPartition(ctx, note)
	case len(planned) > 0:
		source = "the scenario's hosts"
		hosts, err = hostlist.Parse(strings.Join(planned, ","))
	case useJob:
		allocation, err := hostlist.Allocated()
		return allocation.Hosts, err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return hosts, nil
}

func (c *Choice) readPartition(ctx context.Context, note func(string)) ([]hostlist.Host, error) {
	nodes, err := sinfo.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	hosts, leftOut, err := sinfo.Partition(nodes, *c.Partition, !c.NoLoad)
	if err != nil {
		return nil, err
	}
	if leftOut != "" {
		note(leftOut)
	}
	// If srun has to ask for these nodes, it must ask in their partition.
	return hosts, os.Setenv("SLURM_PARTITION", *c.Partition)
}
