package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/launchers"
	"github.com/mpibench/mpibench/internal/launch/outer"
	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/results"
)

func (c *checkCommand) addFlags() {
	flags := c.Flags()
	c.plan = results.Plan{Budget: 5 * time.Minute, Timeout: 20 * time.Second}
	c.hosts = addHostFlags(c.Command)
	flags.StringArrayVar(&c.against, "against", nil, "`list` of hosts that are known to be good, to test the others against")
	flags.Func("min-bandwidth", "payload `rate` that every pair must reach, such as 23Gbit/s", func(text string) (err error) {
		c.scan.MinBandwidthMbit, err = units.ParseBitRate(text)
		return err
	})
	flags.Func("soak", "`time` to keep measuring, to catch faults that come and go", func(text string) error {
		var read results.Plan
		err := settingNamed("budget").Set(&read, text)
		c.scan.Soak = read.Budget
		return err
	})
	add := func(name, usage string) { addSettingFlag(c.Command, &c.plan, name, usage) }
	add("budget", "most `time` to spend, beyond any soak; every host is covered before every pair (default 5m)")
	add("timeout", "`time` for which a host may be silent (default 20s)")
	c.path = choiceFlag(c.Command, "path", "auto", "what to measure; auto is rdma where most hosts have it", "auto", "tcp", "rdma")
	add("wait", "`how` ranks wait: spin, yield, block (default: spin, or block where hosts share a machine)")
	add("device", "RDMA `device` of every host, as NAME[:PORT]")
	for _, name := range []string{"exclude-device", "gid-index", "service-level", "traffic-class"} {
		add(name, "")
	}
	add("mpi-library", "the libmpi `file` for doctor to check (default: the launcher's own)")
	flags.StringVar(&c.program, "program", "", "have doctor check this executable `file` too")
	c.failOn, c.out, c.format = failOnFlag(c.Command), outFlag(c.Command), formatFlag(c.Command, documentFormats...)
	flags.StringArrayVar(&c.labels, "label", nil, "`name=value` to save with the result; may be repeated")
}

// site resolves the flags into where to start agents, and what to scan.
func (c *checkCommand) site() (cluster.Site, error) {
	if err := settings.Check(&c.plan); err != nil {
		return cluster.Site{}, err
	}
	if len(c.plan.Network.Devices) > 1 {
		return cluster.Site{}, errors.New("--device: check measures one device at a time; run it once for each")
	}
	c.hosts.apply(&c.plan.Network)
	if c.scan.Budget, c.scan.Wait = c.plan.Budget, c.plan.Wait; c.path.value != "auto" {
		c.scan.Path = results.Path(c.path.value)
	}
	program, err := programPath(c.Command, c.program)
	if c.program = program; err != nil {
		return cluster.Site{}, err
	}
	start, err := c.hosts.resolve()
	if err == nil && len(c.against) > 0 {
		start, err = c.addKnownGood(start)
	}
	return cluster.Site{Start: start, Network: c.plan.Network, Timeout: c.plan.Timeout}, err
}

// addKnownGood adds the hosts of --against. With no others named, this host is the one to test.
func (c *checkCommand) addKnownGood(start launch.Spec) (launch.Spec, error) {
	good, err := hostlist.Parse(strings.Join(c.against, ","))
	if err != nil {
		return start, fmt.Errorf("--against: %w", err)
	}
	c.scan.Against = hostlist.Names(good)
	if _, isRank := outer.Find(); isRank {
		return start, nil
	}
	if len(start.Hosts) == 0 {
		own, err := os.Hostname()
		if err != nil {
			return start, err
		}
		start.Hosts = []string{own}
	}
	start = start.WithHosts(good)
	if start.ByDefault {
		start.Launcher, start.Program = nil, "" // another may suit the new hosts
	}
	return launchers.Resolve(start)
}

// admit refuses a cluster in which there is nothing to check.
func (c *checkCommand) admit(agents *cluster.Cluster) error {
	hosts := agents.Hosts()
	if !slices.ContainsFunc(hosts, func(n *cluster.Node) bool { return n.Err() == nil }) {
		return agents.Err()
	}
	if len(hosts) < 2 {
		return errors.New("check needs two hosts or more; give --hosts or --against. For one host, use doctor or run")
	}
	for _, name := range c.scan.Against {
		if !slices.ContainsFunc(hosts, func(n *cluster.Node) bool { return n.Name == name }) {
			return fmt.Errorf("--against: %s is not among the hosts that were started, or is another name for one of them", name)
		}
	}
	if len(c.scan.Against) == len(hosts) {
		return errors.New("--against names every host, which leaves none to test; name the new hosts with --hosts")
	}
	return nil
}
