package main

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/results"
	"github.com/mpibench/mpibench/scenarios"
)

// baselinePlan returns the plan that repeats a run, or that measures an import's figures again.
func baselinePlan(baseline *results.Result) (results.Plan, error) {
	switch {
	case baseline.Kind == results.KindRun && baseline.Plan != nil:
		if err := settings.Validate(baseline.Plan); err != nil {
			return results.Plan{}, fmt.Errorf("--baseline: the plan of %s cannot be repeated: %w", baseline.Name, err)
		}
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
