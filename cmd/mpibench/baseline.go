package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
	"github.com/mpibench/mpibench/scenarios"
)

// baselinePlan returns the plan that repeats a run, or that measures an import's figures again.
func baselinePlan(baseline *results.Result) (results.Plan, error) {
	switch {
	case baseline.Kind == results.KindRun && baseline.Plan != nil:
		return *baseline.Plan, nil
	case baseline.Kind != results.KindImport:
		return results.Plan{}, fmt.Errorf("--baseline: %s is from %s, and has no plan to repeat; give a result of run or import", baseline.Name, baseline.Kind)
	}
	usual, err := scenarios.Load("regression")
	if err != nil {
		return usual, err
	}
	plan, err := compare.PlanFor(baseline, usual)
	if err != nil {
		return plan, fmt.Errorf("--baseline: %s cannot be repeated: %w", baseline.Name, err)
	}
	return plan, nil
}

// againstBaseline ends a run that has saved its result: it prints the comparison in place of the figures,
// saves it beside them, and returns the exit error. A format that only holds figures still prints those.
func (g *gateFlags) againstBaseline(cmd *cobra.Command, format string, folder store.Folder, baseline, result *results.Result) error {
	named := *result
	named.Name = resultName(folder.Path(store.ResultFile))
	if slices.Contains(documentFormats, format) {
		return g.judge(cmd.OutOrStdout(), format, folder, baseline, &named)
	}
	if err := printResults(cmd.OutOrStdout(), format, &named); err != nil {
		return err
	}
	return g.judge(cmd.ErrOrStderr(), "table", folder, baseline, &named)
}
