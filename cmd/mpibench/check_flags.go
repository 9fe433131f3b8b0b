package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect/pairs"
	"github.com/mpibench/mpibench/internal/collect/setup/program"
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
	interfaces := flags.Lookup("interface")
	interfaces.Value = (*wordList)(&c.options.Interfaces)
	interfaces.Usage = "`names` or subnets of the networks to test, or all (default: those of the fastest kind)"
	parsedFlag(flags, &c.retest, "retest", "test the hosts that did not pass this saved `result`, in the same way",
		func(path string) (*string, error) { return &path, nil })
	c.MarkFlagsMutuallyExclusive("retest", "hosts", "hostfile", "partition", "selector")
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
	c.path = choiceFlag(c.Command, "path", "auto", "what to measure; auto is rdma or ofi where most hosts have it",
		"auto", "tcp", "rdma", "ofi", "mpi")
	add("streams", "`number` of connections for each pair, where one cannot fill a link (default 1)")
	add("queue-pairs", "`number` of RDMA queue pairs for each pair (default: 1, and 8 in a retest)")
	add("wait", "`how` ranks wait: spin, yield, block (default: spin, or block where hosts share a machine)")
	add("device", "RDMA `devices` to test, as NAME[:PORT], or all (default: those of the fastest kind)")
	for _, name := range []string{
		"exclude-device", "gid-index", "service-level", "traffic-class", "provider", "inline", "mtu", "pkey", "flow-label",
		"relaxed-ordering", "rdma-cm",
	} {
		add(name, "")
	}
	add("mpi-library", "the libmpi `file` for doctor to check (default: the launcher's own)")
	parsedFlag(flags, &c.options.Doctor.Program, "program", "have doctor check this executable `file` too", program.Locate)
	c.options.Switches.AddFlags(flags)
	c.MarkFlagsMutuallyExclusive("switches", "ibnetdiscover")
	specFlag(c.Command, &c.result.Specification)
	skipFlag(c.Command, &c.result.Doctor.Skipped)
	c.failOn, c.out, c.format = failOnFlag(c.Command), outFlag(c.Command), formatFlag(c.Command, verdictFormats...)
	flags.StringArrayVar(&c.labels, "label", nil, "`name=value` to save with the result; may be repeated")
}

// site resolves the flags into where to start agents, and what to scan.
func (c *checkCommand) site() (cluster.Site, error) {
	if err := settings.Check(&c.plan); err != nil {
		return cluster.Site{}, err
	}
	c.hosts.apply(&c.plan.Network)
	if err := c.options.Select(&c.plan.Network); err != nil {
		return cluster.Site{}, err
	}
	c.scan.Budget, c.scan.Wait, c.scan.Streams = c.plan.Budget, c.plan.Wait, c.plan.Streams
	if c.path.value != "auto" {
		c.scan.Path = results.Path(c.path.value)
	}
	start, err := c.hosts.resolve()
	if err == nil && len(c.against) > 0 {
		start, err = c.addKnownGood(start)
	}
	if _, isRank := outer.Find(); err == nil && !isRank && len(start.Hosts) < 2 && !c.options.OneHostWillDo {
		err = pairs.ErrOneHost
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

// wordList is a flag that takes words with commas or spaces between them, and may be repeated.
type wordList []string

func (l *wordList) String() string { return strings.Join(*l, ",") }
func (l *wordList) Type() string   { return "list" }

func (l *wordList) Set(text string) error {
	*l = append(*l, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
	return nil
}
