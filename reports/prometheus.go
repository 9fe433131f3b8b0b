package reports

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/judge/health"

	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// baseUnits are each unit's metric, in the base units that Prometheus asks for.
var baseUnits = map[results.Unit]struct {
	stem, suffix, help string
	scale              float64
}{
	results.Microseconds:      {"time", "seconds", "Time of a message or a collective call", 1e-6},
	results.MBPerSecond:       {"bandwidth", "bytes_per_second", "Bandwidth of a stream", 1e6},
	results.MessagesPerSecond: {"rate", "messages_per_second", "Message rate of all pairs", 1},
}

// writePrometheus writes gauges without timestamps, as the textfile collector and the Pushgateway want them.
// A lone result has no result label, so that each night's run continues the same series.
func writePrometheus(w io.Writer, rs []*results.Result) error {
	var out exposition
	names := []string{""}
	if len(rs) > 1 {
		names = curves.Names(rs)
	}
	labels := make([][]string, len(rs))
	for i, r := range rs {
		labels[i] = append([]string{"result", names[i]}, userLabels(r)...)
		out.addResult(r, labels[i])
	}
	for _, c := range curves.Of(rs...) {
		common := slices.Concat(labels[c.Source], placeLabels(rs[c.Source], c))
		for _, p := range c.Points {
			out.addPoint(p, slices.Concat(common, []string{
				"probe", c.Probe, "path", string(c.Path), "size_bytes", strconv.Itoa(p.Size),
				"ranks", known(c.Ranks), "hosts", known(c.Hosts), "streams", known(c.Streams), "wait", string(c.Wait), "note", c.Caveats(),
			}))
		}
	}
	for _, family := range curves.Group(out.samples, func(s sample) string { return s.name }) {
		var text strings.Builder
		fmt.Fprintf(&text, "# HELP %s %s.\n# TYPE %[1]s gauge\n", family[0].name, family[0].help)
		// A repeated series, as from a log that lists a size twice, would make Prometheus refuse the whole file.
		for _, same := range curves.Group(family, func(s sample) string { return s.labels }) {
			fmt.Fprintf(&text, "%s%s %s\n", same[0].name, same[0].labels, units.Digits(same[0].value, 10))
		}
		if _, err := io.WriteString(w, text.String()); err != nil {
			return err
		}
	}
	return nil
}

type exposition struct{ samples []sample }

type sample struct {
	name, help, labels string
	value              float64
}

// add takes labels as names and values in turn, and drops those without a value.
func (e *exposition) add(name, help string, labels []string, value float64) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		if text := strings.ReplaceAll(page.Printable(pair[1]), `\`, `\\`); text != "" {
			pairs = append(pairs, pair[0]+`="`+strings.ReplaceAll(text, `"`, `\"`)+`"`)
		}
	}
	s := sample{name: "mpibench_" + name, help: help, value: value}
	if pairs != nil {
		s.labels = "{" + strings.Join(pairs, ",") + "}"
	}
	e.samples = append(e.samples, s)
}

func (e *exposition) addResult(r *results.Result, labels []string) {
	// The kind keeps a check's gauges apart from those of a run on the same hosts.
	if r.Kind == results.KindDoctor {
		labels = slices.Concat(labels, []string{"kind", string(r.Kind)})
		v := setup.Decide(r)
		e.addVerdict(r, health.Verdict{Outcome: v.Outcome, Findings: v.Findings}, labels)
	} else if hasPairs(r) {
		labels = slices.Concat(labels, []string{"kind", string(r.Kind)})
		e.addCheck(r, labels)
	}
	labels = slices.Concat(labels, []string{"host", hostsOf(r)})
	var complete, skipped float64
	for _, p := range r.Points {
		if len(p.Values()) == 0 {
			skipped++
		}
	}
	// The first release marked a run complete even if it skipped every point.
	if allSkipped := skipped > 0 && int(skipped) == len(r.Points); r.Complete && !allSkipped {
		complete = 1
	}
	e.add("complete", "1 if the run finished all its work", labels, complete)
	e.add("skipped_points", "Points that have no figure", labels, skipped)
	if !r.Started.IsZero() {
		e.add("start_time_seconds", "When the run began, since the Unix epoch", labels, float64(r.Started.Unix()))
	}
}

func (e *exposition) addPoint(p curves.Point, labels []string) {
	unit, ok := baseUnits[p.Unit]
	if !ok {
		return
	}
	e.add(unit.stem+"_"+unit.suffix, unit.help+", in the median launch", labels, p.Value()*unit.scale)
	if p.HasInterval() {
		e.add(unit.stem+"_low_"+unit.suffix, "Low end of the interval across launches", labels, p.Low*unit.scale)
		e.add(unit.stem+"_high_"+unit.suffix, "High end of the interval across launches", labels, p.High*unit.scale)
	}
	for _, percentile := range []float64{50, 99, 99.9} {
		if tail := p.Tail(percentile / 100); tail > 0 {
			e.add("tail_seconds", "Latency at a percentile, over all launches",
				slices.Concat(labels, []string{"percentile", units.Digits(percentile, 3)}), tail*1e-6)
		}
	}
}
