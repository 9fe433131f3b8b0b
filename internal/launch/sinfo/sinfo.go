// Package sinfo asks Slurm's controller for its nodes, through the sinfo program.
package sinfo

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const timeout = 10 * time.Second

// Node is one of Slurm's nodes, in one of its partitions.
type Node struct {
	// Name, Hostname and Address are NodeName, NodeHostname and NodeAddr in slurm.conf.
	Name, Hostname, Address string
	Partition               string
	// State is sinfo's long form, such as "idle", "mixed" or "drained*".
	State string
}

// RunsJobs reports whether any job holds the node.
func (n Node) RunsJobs() bool {
	return slices.ContainsFunc([]string{"allocated", "mixed", "completing", "draining", "failing"},
		func(state string) bool { return strings.HasPrefix(n.State, state) })
}

// IsPoweredDown reports whether Slurm has switched the node off to save power, as it does with cloud nodes.
func (n Node) IsPoweredDown() bool { return strings.HasSuffix(n.State, "~") }

// Nodes lists every node, once for each partition that it is in.
func Nodes(ctx context.Context) ([]Node, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sinfo", "--all", "--Node", "--noheader", "--format=%N %n %o %R %T")
	// A user's own defaults, such as SINFO_PARTITION, would hide nodes.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "SINFO_") })
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		return nil, fmt.Errorf("sinfo failed: %.300s", strings.TrimSpace(string(exit.Stderr)))
	} else if ok {
		return nil, fmt.Errorf("sinfo gave no answer in %v; check that Slurm's controller is up", timeout)
	} else if err != nil {
		return nil, fmt.Errorf("%w; load Slurm's module, or name the hosts with --hosts", err)
	}
	var nodes []Node
	for line := range strings.Lines(string(output)) {
		if f := strings.Fields(line); len(f) == 5 {
			nodes = append(nodes, Node{Name: f[0], Hostname: f[1], Address: f[2], Partition: f[3], State: f[4]})
		}
	}
	return nodes, nil
}

// Names finds Slurm's name for a host from the other names that it goes by.
type Names map[string]string

// NamesOf indexes the nodes. Where names clash, a NodeName wins over a host name, and that over an address.
func NamesOf(nodes []Node) Names {
	names := Names{}
	for _, alias := range []func(Node) string{
		func(n Node) string { return withoutDomain(n.Hostname) },
		func(n Node) string { return n.Address },
		func(n Node) string { return n.Hostname },
		func(n Node) string { return n.Name },
	} {
		for _, n := range nodes {
			names[strings.ToLower(alias(n))] = n.Name
		}
	}
	return names
}

// Find returns the node that the first known alias stands for, or "".
func (names Names) Find(aliases ...string) string {
	for _, alias := range aliases {
		for _, form := range []string{alias, withoutDomain(alias)} {
			if node := names[strings.ToLower(form)]; node != "" {
				return node
			}
		}
	}
	return ""
}

func withoutDomain(name string) string {
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	short, _, _ := strings.Cut(name, ".")
	return short
}
