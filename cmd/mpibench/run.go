package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mpibench/mpibench/internal/collect/sweep"
	"github.com/mpibench/mpibench/internal/collect/targets"
	"github.com/mpibench/mpibench/internal/judge/compare"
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
	versus   string
	settle   bool
	// side holds the flags that --versus may give again.
	side     pflag.FlagSet
	criteria *present.Criteria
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
  mpibench run --hostfile nodes.txt --baseline before --until-settled
  mpibench run regression --path mpi --versus '--env UCX_TLS=tcp'
  mpirun -np 2 mpibench run --path mpi`,
		Args: cobra.MaximumNArgs(1),
	}}
	c.Flags().SortFlags = false
	c.plan, c.hosts = addPlanFlags(c.Command), addHostFlags(c.Command)
	c.side.AddFlagSet(c.Flags())
	c.out, c.format = outFlag(c.Command), formatFlag(c.Command, reports.Formats()...)
	c.Flags().BoolVar(&c.options.Verbose, "verbose", false,
		"print every table in a terminal too, in place of one screen")
	c.Flags().StringArrayVar(&c.labels, "label", nil, "`name=value` to save with the result; may be repeated")
	c.Flags().BoolVar(&c.dryRun, "dry-run", false,
		"show the plan and its placement, or on Kubernetes the manifests, and measure nothing")
	c.Flags().StringVar(&c.baseline, "baseline", "",
		"`result` whose plan to repeat and to compare with, or a folder of them")
	c.Flags().StringVar(&c.versus, "versus", "",
		"`flags` of a second side, which takes turns with the first and is compared")
	c.Flags().BoolVar(&c.settle, "until-settled", false,
		"launch what the comparison leaves open, until the budget is spent")
	c.MarkFlagsMutuallyExclusive("baseline", "versus")
	c.criteria = addCriteriaFlags(c.Command)
	c.RunE = func(_ *cobra.Command, args []string) error { return c.run(strings.Join(args, "")) }
	return c.Command
}

func (c *runCommand) run(scenario string) (err error) {
	show := presenter(c.Command, c.format.value)
	if c.options.Labels, err = parseLabels(c.labels); err != nil {
		return err
	}
	if c.options.Criteria.Limits, err = c.criteria.Resolve(nil); err != nil {
		return err
	}
	plan, err := c.startingPlan(scenario, show)
	if err != nil {
		return err
	}
	c.options.Criteria.FailOn = c.criteria.FailOn
	if c.settle {
		c.options.Pace = plan.Budget
	}
	side, err := c.applyFlags(plan, show)
	if err != nil {
		return err
	}
	if pods, inPods := side.Start.Launcher.(launch.PodLauncher); inPods && c.dryRun {
		return pods.Preview(c.OutOrStdout(), side.Start)
	}
	if !c.dryRun {
		side.Out = store.New(*c.out, show.Notes.Note)
	}
	if c.Flags().Changed("versus") {
		other, err := c.applyVersus(side.Plan, show)
		if err != nil {
			return fmt.Errorf("--versus: %w", err)
		}
		return faultExit(show.Versus(c.Context(), side, other, c.options))
	}
	return sweep.Visit(c.Context(), side.Plan, side.Start, side.Out, func(run *sweep.Run) error {
		if c.dryRun {
			return show.Plan(run)
		}
		return faultExit(show.Run(c.Context(), run, c.options))
	})
}

// applyFlags lays the flags over a plan, and works out its hosts.
func (c *runCommand) applyFlags(plan results.Plan, show present.Presenter) (sweep.Side, error) {
	c.hosts.apply(&plan.Network)
	leftOut, err := c.plan.Apply(&plan)
	if err != nil {
		return sweep.Side{}, err
	}
	for _, why := range leftOut {
		show.Notes.Tell("left out: " + why.Error())
	}
	start, err := c.hosts.resolve(plan.Hosts...)
	return sweep.Side{Plan: plan, Start: start}, err
}

// applyVersus lays the flags of --versus over the first side. A list replaces that side's, and does not add to it.
func (c *runCommand) applyVersus(plan results.Plan, show present.Presenter) (sweep.Side, error) {
	first := c.hosts.Choice
	c.hosts.Choice = targets.Choice{}
	clear(c.plan)
	words, err := shlex.Split(c.versus)
	if err = errors.Join(err, c.side.Parse(words)); err != nil || c.side.NArg() > 0 {
		return sweep.Side{}, errors.Join(err,
			errors.New("give flags of the plan or the hosts, as in '--interface eth1'"))
	}
	if !c.hosts.Named() {
		first.Exclude = append(first.Exclude, c.hosts.Exclude...)
		c.hosts.Choice = first
	}
	return c.applyFlags(plan, show)
}

// startingPlan returns the scenario's plan, or the baseline's, before any flag is applied.
func (c *runCommand) startingPlan(scenario string, show present.Presenter) (results.Plan, error) {
	if !c.Flags().Changed("baseline") {
		for _, name := range []string{"threshold", "tail-threshold", "tolerance", "fail-on", "until-settled"} {
			if c.Flags().Changed(name) && !c.Flags().Changed("versus") {
				return results.Plan{}, fmt.Errorf("--%s judges a comparison; give --baseline too, or --versus", name)
			}
		}
		return scenarios.Load(scenario)
	}
	if scenario != "" {
		return results.Plan{}, errors.New("--baseline repeats its own plan; leave out the scenario")
	}
	plan, errUsual := scenarios.Load("regression")
	baseline, err := read.Baseline(c.baseline, nil, show.Notes.Tell)
	if err == nil {
		c.options.Baseline = baseline
		plan, err = settings.BaselinePlan(baseline[0], plan)
	}
	if err != nil {
		return plan, fmt.Errorf("--baseline: %w", err)
	}
	show.Notes.Warn(compare.BaselineWarnings(baseline[0]))
	return plan, errUsual
}
