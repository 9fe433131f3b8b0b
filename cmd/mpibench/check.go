package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/collect/pairs"
	"github.com/mpibench/mpibench/internal/judge/gate"
	"github.com/mpibench/mpibench/internal/render/console"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, func() *cobra.Command { return newCheckCommand().Command }) }

type checkCommand struct {
	*cobra.Command
	hosts                *hostFlags
	path, format, failOn *choice
	out                  *string
	retest               *string
	result               *results.Result
	against, labels      []string
	// plan holds the flags that run has too, and scan and options the rest.
	plan    results.Plan
	scan    results.Scan
	options pairs.Options
}

func newCheckCommand() *checkCommand {
	c := &checkCommand{Command: &cobra.Command{
		Use:   "check",
		Short: "Find out whether hosts are healthy, and if not, which is at fault and why",
		Long: `Find out whether hosts are healthy, and if not, which is at fault and why.

It runs doctor, then measures path MTU, loss, latency and bandwidth on every port of the fastest kind,
and retests each suspect before naming it. It loads the network fully.
The exit code is 0 for healthy, 1 for faulty, and 2 if it cannot tell or could not be done.`,
		Example: `  mpibench check --hosts 'n[1-8]'
  mpibench check --hostfile new-nodes.txt --against 'n[1-2]' --min-bandwidth 23Gbit/s
  mpibench check --hosts 'n[1-8]' --soak 1h
  mpibench check --partition new --spec nodes.yaml --out delivery
  mpibench check --retest delivery`,
		Args: hostsAreFlags,
	}}
	c.result = collect.NewResult(results.KindCheck)
	c.result.Scan, c.result.Doctor = &c.scan, &results.Doctor{}
	c.result.Command = append([]string{"mpibench"}, os.Args[1:]...)
	c.Flags().SortFlags = false
	c.addFlags()
	c.RunE = func(*cobra.Command, []string) error { return c.run() }
	return c
}

func (c *checkCommand) run() error {
	labels, err := parseLabels(c.labels)
	if err != nil {
		return err
	}
	bar, result := console.New(c.ErrOrStderr()).LogProgress(), c.result
	if c.retest != nil {
		if err := c.hosts.Retest(*c.retest, result, c.Flags(), bar.Note); err != nil {
			return fmt.Errorf("--retest: %w", err)
		}
	}
	site, err := c.site()
	if err != nil {
		return err
	}
	out := store.New(*c.out, bar.Note)
	return collect.Visit(c.Context(), site, out, func(agents *cluster.Cluster) error {
		result.Started, result.Labels, result.Name = time.Now().UTC(), labels, string(out.Folder())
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
		return gateExit(gate.Of(result), c.failOn)
	})
}
