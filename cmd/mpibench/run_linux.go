package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/collect/sweep"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
	"github.com/mpibench/mpibench/scenarios"
)

func init() { commands = append(commands, newRunCommand) }

type runCommand struct {
	*cobra.Command
	plan    *planFlags
	hosts   *hostFlags
	format  *choice
	out     *string
	labels  []string
	dryRun  bool
	verbose bool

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
	c.out, c.format = outFlag(c.Command), formatFlag(c.Command, resultFormats...)
	c.Flags().BoolVar(&c.verbose, "verbose", false, "print every table in a terminal too, in place of one screen")
	c.Flags().StringArrayVar(&c.labels, "label", nil, "`name=value` to save with the result; may be repeated")
	c.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the plan and its placement, and measure nothing")
	c.Flags().StringVar(&c.baselinePath, "baseline", "", "`result` whose plan to repeat, and to compare with")
	c.gate = addGateFlags(c.Command)
	c.RunE = func(_ *cobra.Command, args []string) error { return c.run(strings.Join(args, "")) }
	return c.Command
}

func (c *runCommand) run(scenario string) error {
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
	site := cluster.Site{
		Start: start, Network: plan.Network, Timeout: plan.Timeout, KeepPMI: slices.ContainsFunc(plan.Paths, func(p results.Path) bool { return paths.Find(p).NeedsOwnAgents() }),
	}
	bar := newProgress(c.ErrOrStderr())
	out := store.New(*c.out, bar.note)
	if c.dryRun {
		out = nil
	}
	return collect.Visit(c.Context(), site, out, func(agents *cluster.Cluster) error {
		prepared, err := sweep.Prepare(c.Context(), agents, plan)
		if err != nil {
			return err
		}
		prepared.Result.Labels = labels
		if c.dryRun {
			return printPlan(c.OutOrStdout(), c.format.value, prepared)
		}
		return c.measure(prepared, out, bar)
	})
}

func (c *runCommand) resolvePlan(scenario string) (results.Plan, error) {
	plan, err := c.startingPlan(scenario)
	if err != nil {
		return plan, err
	}
	c.hosts.apply(&plan.Network)
	err = c.plan.apply(&plan)
	return plan, err
}

func (c *runCommand) startingPlan(scenario string) (_ results.Plan, err error) {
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
	if c.baseline, err = loadResult(c.baselinePath); err != nil {
		return results.Plan{}, fmt.Errorf("--baseline: %w", err)
	}
	return baselinePlan(c.baseline)
}

func (c *runCommand) measure(prepared *sweep.Run, out *store.Output, bar *progress) error {
	result, folder := prepared.Result, out.Folder()
	result.Name, result.Location = resultName(folder.Path(store.ResultFile)), string(folder)
	told := 0
	onTerminal := c.format.value == "table" && page.IsTerminal(c.OutOrStdout())
	tellWarnings := func() {
		for ; told < len(result.Warnings); told++ {
			w := result.Warnings[told]
			bar.note(strings.TrimSpace(fmt.Sprintf("mpibench: %s: %s %s", w.Severity, w.Message, w.Advice)))
		}
	}
	if !onTerminal { // where the report shows them
		tellWarnings()
	}
	failure := prepared.Measure(c.Context(), func(done float64, next string) error {
		bar.update(done, next)
		if len(result.Points) > 0 {
			out.Checkpoint(result)
		}
		return nil
	})
	bar.done()
	nothingToShow := failure != nil && len(result.Points) == 0
	if !onTerminal || nothingToShow {
		tellWarnings()
	}
	if nothingToShow {
		return failure
	}
	savePages := func(folder store.Folder) error { return saveReport(folder, result) }
	if failure == nil && c.baseline != nil {
		comparison, err := compare.Results(c.baseline, result, c.gate.limits)
		if err == nil {
			return c.finishComparison(out, result, comparison)
		}
		failure = err
	}
	if onTerminal && !c.verbose {
		return errors.Join(failure, finishOnOneScreen(c.OutOrStdout(), out, result, failure))
	}
	show := func() error { return printResults(c.OutOrStdout(), c.format.value, result) }
	return errors.Join(failure, out.Finish(result, savePages, show))
}

// finishComparison saves a comparison beside the figures, and prints it in their place.
// A format that holds only figures still prints those, and the comparison goes to stderr.
func (c *runCommand) finishComparison(out *store.Output, result *results.Result, comparison *compare.Comparison) error {
	savePages := func(folder store.Folder) error {
		return errors.Join(saveReport(folder, result), c.gate.save(folder, comparison))
	}
	show := func() error {
		if slices.Contains(documentFormats, c.format.value) {
			return c.gate.print(c.OutOrStdout(), c.format.value, comparison)
		}
		figuresErr := printResults(c.OutOrStdout(), c.format.value, result)
		return errors.Join(figuresErr, c.gate.print(c.ErrOrStderr(), "table", comparison))
	}
	if err := out.Finish(result, savePages, show); err != nil {
		return err
	}
	return c.gate.exit(comparison)
}

func parseLabels(typed []string) (map[string]string, error) {
	labels := map[string]string{}
	for _, label := range typed {
		name, value, ok := strings.Cut(label, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--label %q: write it as name=value", label)
		}
		labels[name] = value
	}
	return labels, nil
}
