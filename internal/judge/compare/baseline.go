package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/results"
)

const hostsAdvice = "Figures within a host and between hosts are not comparable. " +
	"Check that the run is placed as the log's was."

// repeatable returns the curves of an import that a run can measure, under the names of its probes.
func repeatable(imported *results.Result) []results.Curve {
	return slices.DeleteFunc(curves.AsProbes(imported).Curves(), func(c results.Curve) bool { return !isOurs(c.Series) })
}

// unclearVariants words each set of curves that differ only in conditions that a run does not record, so that its curve
// is the counterpart of none. It also counts the other sets.
func unclearVariants(all []results.Curve) (unclear []string, others int) {
	type recorded struct {
		results.Series
		device, window string
	}
	for _, alike := range curves.Group(all, func(c results.Curve) recorded {
		c.Variant = ""
		return recorded{c.Series, c.Points[0].Conditions["device"], c.Points[0].Conditions["window"]}
	}) {
		isPlain := func(c results.Curve) bool { return c.Variant == "" && c.Ranks > 0 && c.Hosts > 0 }
		if len(alike) == 1 || slices.ContainsFunc(alike, isPlain) {
			others++
			continue
		}
		var names []string
		for _, c := range alike[:2] {
			names = append(names, fmt.Sprintf("%q", c.Variant))
		}
		unclear = append(unclear,
			fmt.Sprintf("%d variants of %s, such as %s", len(alike), alike[0].Probe, strings.Join(names, " and ")))
	}
	return unclear, others
}

// BaselineWarnings says, before a run repeats an import, what their comparison will have to assume or leave out.
func BaselineWarnings(baseline *results.Result) []results.Finding {
	if baseline.Kind != results.KindImport {
		return nil
	}
	var c Comparison
	ours := repeatable(baseline)
	if slices.ContainsFunc(ours, func(curve results.Curve) bool { return curve.Ranks == 0 }) {
		c.warn(results.SeverityWarn, "ranks-unknown",
			baseline.Name+" does not give its rank count, so it is taken to be this run's.",
			"Supply it with import --ranks.")
	}
	if slices.ContainsFunc(ours, func(curve results.Curve) bool { return curve.Hosts == 0 }) {
		c.warn(results.SeverityWarn, "hosts-unknown",
			baseline.Name+" does not say how many hosts it ran on, so they are taken to be as many as this run's.",
			hostsAdvice)
	}
	unclear, _ := unclearVariants(ours)
	for _, variants := range unclear {
		c.warn(results.SeverityWarn, "variants-unclear",
			baseline.Name+" has "+variants+". The run will be compared with none of them.", keepOneVariant+".")
	}
	return c.Warnings
}
