package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/collect/pairs"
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
	specification        *results.Specification
	skipped              []string
	against, labels      []string
	// plan holds the flags that run has too, and scan and options the rest.
	plan    results.Plan
	scan    results.Scan
	options pairs.Options
}

func newCheckCommand() *cobra.Command {
	c := &checkCommand{Command: &cobra.Command{
		Use:   "check",
		Short: "Find out whether hosts are healthy, and if not, which is at fault and why",
		Long: `Find out whether hosts are healthy, and if not, which is at fault and why.

It runs doctor, then measures path MTU, loss, latency and bandwidth on every port of the fastest kind,
and retests each suspect before naming it. It loads the network fully.
The exit code is 0 for healthy, 1 for faulty, and 2 if it cannot tell or could not be done.`,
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
	bar := console.New(c.ErrOrStderr()).LogProgress()
	out := store.New(*c.out, bar.Note)
	return collect.Visit(c.Context(), site, out, func(agents *cluster.Cluster) error {
		result := collect.NewResult(results.KindCheck)
		result.Labels, result.Scan, result.Name = labels, &c.scan, string(out.Folder())
		result.Specification, result.Doctor = c.specification, &results.Doctor{Skipped: c.skipped}
		c.options.Note = bar.Note
		c.options.Observer = func(done float64, stage string) {
			bar.Progress(done, stage)
			if len(result.Pairs) > 0 {
				out.Checkpoint(result)
			}
		}
		failure := pairs.Check(c.Context(), agents, result, c.options)
		bar.Done()
		if failure != nil && len(result.Pairs) == 0 && c.scan.Trouble == "" {
			return failure
		}
		collect.Conclude(result, failure)
		agents.Close()
		if err := errors.Join(failure, finish(c.Command, c.format.value, out, result)); err != nil {
			return err
		}
		verdict := health.Judge(result)
		if verdict.Outcome == health.Undecided {
			return exitError{code: exitFailed}
		}
		return findingsExit(verdict.Findings, c.failOn)
	})
}
