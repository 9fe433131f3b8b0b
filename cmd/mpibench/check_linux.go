package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/collect/pairs"
	"github.com/mpibench/mpibench/internal/collect/setup"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/render/console"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newCheckCommand) }

type checkCommand struct {
	*cobra.Command
	hosts                *hostFlags
	path, format, failOn *choice
	out                  *string
	program              string
	against, labels      []string
	// plan holds the flags that run has too, and scan the rest.
	plan results.Plan
	scan results.Scan
}

func newCheckCommand() *cobra.Command {
	c := &checkCommand{Command: &cobra.Command{
		Use:   "check",
		Short: "Find out whether hosts are healthy, and if not, which is at fault and why",
		Long: `Find out whether hosts are healthy, and if not, which is at fault and why.

It runs doctor, then measures path MTU, loss, latency and bandwidth between pairs of hosts,
and retests each suspect alone before naming it. It loads the network fully.
The exit code is 1 if it finds a fault, and 2 if it could not be done.`,
		Example: `  mpibench check --hosts 'n[1-8]'
  mpibench check --hostfile new-nodes.txt --against 'n[1-2]' --min-bandwidth 23Gbit/s
  mpibench check --hosts 'n[1-8]' --soak 1h`,
		Args: hostsAreFlags,
	}}
	c.Flags().SortFlags = false
	c.addFlags()
	c.RunE = func(*cobra.Command, []string) error { return c.run() }
	return c.Command
}

func (c *checkCommand) run() error {
	labels, err := parseLabels(c.labels)
	if err != nil {
		return err
	}
	site, err := c.site()
	if err != nil {
		return err
	}
	bar := console.New(c.ErrOrStderr())
	out := store.New(*c.out, bar.Note)
	return collect.Visit(c.Context(), site, out, func(agents *cluster.Cluster) error {
		if err := c.admit(agents); err != nil {
			return err
		}
		result := collect.NewResult(results.KindCheck)
		result.Labels, result.Scan, result.Name = labels, &c.scan, string(out.Folder())
		failure := c.measure(agents, result, out, bar)
		if failure != nil && len(result.Pairs) == 0 {
			return failure
		}
		collect.Conclude(result, failure)
		agents.Close()

		if err := errors.Join(failure, finish(c.Command, c.format.value, out, result)); err != nil {
			return err
		}
		return findingsExit(health.Judge(result).Findings, c.failOn)
	})
}

func (c *checkCommand) measure(agents *cluster.Cluster, result *results.Result, out *store.Output, bar *console.Console) error {
	ctx := c.Context()
	defer bar.Done()
	bar.Progress(0, "examining the hosts")
	if err := setup.Run(ctx, agents, result, setup.Options{Program: c.program}); err != nil {
		return err
	}
	network, err := pairs.Connect(ctx, agents, result)
	if err != nil {
		return err
	}
	if why := result.Doctor.NetworkError; why != "" && (c.scan.Path == results.PathTCP || c.plan.Network.Interface != "") {
		return errors.New(why)
	}
	bar.Note(fmt.Sprintf("Checking %s over %s, for at most %v.", units.Count(len(c.scan.Hosts), "host"), c.scan.Path, c.scan.Soak+c.scan.Budget))
	return pairs.Run(ctx, network, result, func(done float64, stage string) error {
		bar.Progress(done, stage)
		out.Checkpoint(result)
		return nil
	})
}
