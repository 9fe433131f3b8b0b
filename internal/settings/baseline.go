package settings

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/results"
)

// BaselinePlan returns the plan that repeats a run, or that measures an import's figures again.
// An import takes its repeats and time limits from the usual plan.
func BaselinePlan(baseline *results.Result, usual results.Plan) (results.Plan, error) {
	switch {
	case baseline.Kind == results.KindRun && baseline.Plan != nil:
		if err := Validate(baseline.Plan); err != nil {
			return results.Plan{}, fmt.Errorf("the plan of %s cannot be repeated: %w", baseline.Name, err)
		}
		return *baseline.Plan, nil
	case baseline.Kind == results.KindImport:
		plan, err := compare.PlanFor(baseline, usual)
		if err != nil {
			return plan, fmt.Errorf("%s cannot be repeated: %w", baseline.Name, err)
		}
		return plan, nil
	}
	return results.Plan{}, fmt.Errorf("%s is from %s, and has no plan to repeat; give a result of run or import",
		baseline.Name, baseline.Kind)
}
