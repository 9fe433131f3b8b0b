package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/collect/sweep"
	"github.com/mpibench/mpibench/internal/read"
	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/render/console"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/reports"
	"github.com/mpibench/mpibench/results"
	"github.com/mpibench/mpibench/scenarios"
)

func init() { commands = append(commands, newRunCommand) }

type runCommand struct {
	*cobra.Command
	plan    settings.Overrides
	hosts   *hostFlags
	format  *choice
	out     *string
	labels  []string
	dryRun  bool
	verbose bool

	notes *console.Console

	baselinePath string
	baseline     *results.Result
	gate         *gateFlags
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
	c.Flags().BoolVar(&c.verbose, "verbose", false, "print every table in a terminal too, in place of one screen")
	c.Flags().StringArrayVar(&c.labels, "label", nil, "`name=value` to save with the result; may be repeated")
	c.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the plan and its placement, and measure nothing")
	c.Flags().StringVar(&c.baselinePath, "baseline", "", "`result` whose plan to repeat, and to compare with")
	c.gate = addGateFlags(c.Command)
	c.RunE = func(_ *cobra.Command, args []string) error { return c.run(strings.Join(args, "")) }
	return c.Command
}

func (c *runCommand) run(scenario string) error {
	c.notes = console.New(c.ErrOrStderr())
	labels, err := parseLabels(c.labels)
	if err != nil {
		return err
	}
	plan, err := c.resolvePlan(scenario)
	if err != nil {
		return err
	}
	start, err := c.hosts.resolve(plan.Hosts...)
	if err != nil {
		return err
	}
	out := store.New(*c.out, c.notes.Note)
	if c.dryRun {
		out = nil
	}
	return sweep.Visit(c.Context(), plan, start, out, func(run *sweep.Run) error {
		run.Result.Labels = labels
		if c.dryRun {
			return c.printPlan(run)
		}
		return c.measure(run, out)
	})
}

func (c *runCommand) resolvePlan(scenario string) (results.Plan, error) {
	plan, err := c.startingPlan(scenario)
	if err != nil {
		return plan, err
	}
	c.hosts.apply(&plan.Network)
	leftOut, err := c.plan.Apply(&plan)
	for _, why := range leftOut {
		c.notes.Tell("left out: " + why.Error())
	}
	return plan, err
}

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
	baseline, err := read.Result(c.baselinePath)
	if err == nil {
		c.baseline = baseline
		plan, err = settings.BaselinePlan(baseline, plan)
	}
	if err != nil {
		return plan, fmt.Errorf("--baseline: %w", err)
	}
	return plan, errUsual
}

func (c *runCommand) printPlan(run *sweep.Run) error {
	var groups []render.PlannedLaunches
	for _, g := range run.Groups {
		groups = append(groups,
			render.PlannedLaunches{Path: g.Path, Launches: g.Launches, Wait: g.Wait, Memory: g.Memory, Ranks: g.Ranks})
	}
	format := c.format.value
	if !slices.Contains(documentFormats, format) { // a plan has no figures to export
		format = "table"
	}
	return render.Plan(run.Result, groups).Write(c.OutOrStdout(), format)
}

func (c *runCommand) measure(run *sweep.Run, out *store.Output) error {
	result, stdout := run.Result, c.OutOrStdout()
	// On a terminal the report shows the warnings, and each is given only once.
	onTerminal, told := c.format.value == "table" && page.IsTerminal(stdout), 0
	if !onTerminal {
		c.notes.Warn(result.Warnings)
		told = len(result.Warnings)
	}
	failure := run.Record(c.Context(), out, c.notes.Progress)
	c.notes.Done()
	nothingToShow := failure != nil && len(result.Points) == 0
	if !onTerminal || nothingToShow {
		c.notes.Warn(result.Warnings[told:])
	}
	if nothingToShow {
		return failure
	}
	if failure == nil && c.baseline != nil {
		comparison, verdict, err := c.gate.judge(c.baseline, result)
		if err == nil {
			return cmp.Or(c.finishComparison(out, result, comparison), verdict)
		}
		failure = err
	}
	if onTerminal && !c.verbose {
		return errors.Join(failure, render.FinishOnOneScreen(stdout, out, result, failure))
	}
	return errors.Join(failure, finish(c.Command, c.format.value, out, result))
}

// finishComparison saves a comparison beside the figures, and prints it in their place.
// A format that holds only figures still prints those, and the comparison goes to stderr.
func (c *runCommand) finishComparison(out *store.Output, result *results.Result, comparison render.Printout) error {
	savePages := func(folder store.Folder) error {
		return errors.Join(reportSaver(result)(folder), render.SaveComparison(folder, comparison))
	}
	return out.Finish(result, savePages, func() error {
		if slices.Contains(documentFormats, c.format.value) {
			return comparison.Write(c.OutOrStdout(), c.format.value)
		}
		figuresErr := printResults(c.OutOrStdout(), c.format.value, result)
		return errors.Join(figuresErr, comparison.Write(c.ErrOrStderr(), "table"))
	})
}
