package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/collect/pairs"
	"github.com/mpibench/mpibench/internal/collect/setup"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/render/view"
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
	cluster, err := job.Open(c.Context(), site)
	if errors.Is(err, job.ErrServed) {
		return nil
	} else if err != nil {
		return err
	}
	defer cluster.Close()
	if err := c.admit(cluster); err != nil {
		return err
	}
	folder, err := store.Create(*c.out)
	if err != nil {
		return err
	}
	defer folder.Release()

	result := &results.Result{
		Kind: results.KindCheck, Tool: version.Tool(), Started: time.Now().UTC(), Labels: labels, Scan: &c.scan, Name: string(folder),
	}
	saver := store.NewSaver(folder, result.Write)
	failure := c.measure(cluster, result, saver)
	if failure != nil && len(result.Pairs) == 0 {
		return failure
	}
	if result.Finished, result.Complete = time.Now().UTC(), failure == nil; failure != nil {
		result.StopReason = failure.Error()
	}
	cluster.Close()

	// The verdict is printed even if it could not be saved.
	saveErr := saver.Save()
	verdict := view.CheckVerdict(result)
	printErr := printVerdict(c.OutOrStdout(), c.format.value, result, verdict)
	if saveErr == nil {
		saveErr = view.Check(result, verdict).Save(folder)
	}
	if saveErr == nil {
		c.PrintErrf("Saved in %s\n", folder)
	}
	if err := errors.Join(failure, saveErr, printErr); err != nil {
		return err
	}
	return findingsExit(verdict.Findings, c.failOn)
}

func (c *checkCommand) measure(cluster *job.Cluster, result *results.Result, saver *store.Saver) error {
	ctx, bar := c.Context(), newProgress(c.ErrOrStderr())
	defer bar.done()
	bar.update(0, "examining the hosts")
	if err := setup.Run(ctx, cluster, result, setup.Options{Program: c.program}); err != nil {
		return err
	}
	network, err := pairs.Connect(ctx, cluster, result)
	if err != nil {
		return err
	}
	if why := result.Doctor.NetworkError; why != "" && (c.scan.Path == results.PathTCP || c.plan.Network.Interface != "") {
		return errors.New(why)
	}
	bar.note(fmt.Sprintf("Checking %s over %s, for at most %v.", units.Count(len(c.scan.Hosts), "host"), c.scan.Path, c.scan.Soak+c.scan.Budget))
	return pairs.Run(ctx, network, result, func(done float64, stage string) error {
		bar.update(done, stage)
		return saver.SaveEvery(time.Second)
	})
}
