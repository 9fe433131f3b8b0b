package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/collect/sweep"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/present"
	"github.com/mpibench/mpibench/internal/read"
	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/reports"
	"github.com/mpibench/mpibench/results"
	"github.com/mpibench/mpibench/scenarios"
)

func init() { commands = append(commands, newRunCommand) }

type runCommand struct {
	*cobra.Command
	plan     settings.Overrides
	hosts    *hostFlags
	format   *choice
	out      *string
	labels   []string
	dryRun   bool
	baseline string
	criteria func() present.Criteria
	options  present.RunOptions
}

func newRunCommand() *cobra.Command {
	c := &runCommand{Command: &cobra.Command{
		Use:   "run [SCENARIO]",
		Short: "Measure how fast each path is, at each message size",
		Long: `Measure how fast each path is, at each message size.

SCENARIO is a YAML file, or one of quick (the default), full and regression.
Flags override it. The result, a report and the plots are saved in --out.`,
		Example: `  mpibench run
  mpibench run --path shm,tcp --probe latency,allreduce --sizes 8,1KiB:1MiB
  mpibench run regression --hosts 'n[1-4]' --ranks-per-host 2 --out before
  mpibench run --hostfile nodes.txt --baseline before
  mpirun -np 2 mpibench run --path mpi`,
		Args: cobra.MaximumNArgs(1),
	}}
	c.Flags().SortFlags = false
	c.plan, c.hosts = addPlanFlags(c.Command), addHostFlags(c.Command)
	c.out, c.format = outFlag(c.Command), formatFlag(c.Command, reports.Formats()...)
	c.Flags().BoolVar(&c.options.Verbose, "verbose", false,
		"print every table in a terminal too, in place of one screen")
	c.Flags().StringArrayVar(&c.labels, "label", nil, "`name=value` to save with the result; may be repeated")
	c.Flags().BoolVar(&c.dryRun, "dry-run", false,
		"show the plan and its placement, or on Kubernetes the manifests, and measure nothing")
	c.Flags().StringVar(&c.baseline, "baseline", "", "`result` whose plan to repeat, and to compare with")
	c.criteria = addCriteriaFlags(c.Command)
	c.RunE = func(_ *cobra.Command, args []string) error { return c.run(strings.Join(args, "")) }
	return c.Command
}

func (c *runCommand) run(scenario string) error {
	show := presenter(c.Command, c.format.value)
	labels, err := parseLabels(c.labels)
	if err != nil {
		return err
	}
	plan, err := c.startingPlan(scenario)
	if err != nil {
		return err
	}
	c.hosts.apply(&plan.Network)
	leftOut, err := c.plan.Apply(&plan)
	if err != nil {
		return err
	}
	for _, why := range leftOut {
		show.Notes.Tell("left out: " + why.Error())
	}
	start, err := c.hosts.resolve(plan.Hosts...)
	if err != nil {
		return err
	}
	if pods, inPods := start.Launcher.(launch.PodLauncher); inPods && c.dryRun {
		return pods.Preview(c.OutOrStdout(), start)
	}
	out := store.New(*c.out, show.Notes.Note)
	if c.dryRun {
		out = nil
	}
	return sweep.Visit(c.Context(), plan, start, out, func(run *sweep.Run) error {
		run.Result.Labels = labels
		if c.dryRun {
			return show.Plan(run)
		}
		c.options.Criteria = c.criteria()
		return faultExit(show.Run(c.Context(), run, out, c.options))
	})
}

// startingPlan returns the scenario's plan, or the baseline's, before any flag is applied.
func (c *runCommand) startingPlan(scenario string) (results.Plan, error) {
	if !c.Flags().Changed("baseline") {
		for _, name := range []string{"threshold", "tail-threshold", "tolerance", "fail-on"} {
			if c.Flags().Changed(name) {
				return results.Plan{}, fmt.Errorf("--%s judges a comparison; give --baseline too", name)
			}
		}
		return scenarios.Load(scenario)
	}
	if scenario != "" {
		return results.Plan{}, errors.New("--baseline repeats its own plan; leave out the scenario")
	}
	plan, errUsual := scenarios.Load("regression")
	baseline, err := read.Result(c.baseline)
	if err == nil {
		c.options.Baseline = baseline
		plan, err = settings.BaselinePlan(baseline, plan)
	}
	if err != nil {
		return plan, fmt.Errorf("--baseline: %w", err)
	}
	return plan, errUsual
}
