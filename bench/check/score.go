//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab/planted"
	"github.com/mpibench/mpibench/results"
)

var exitCodes = map[health.Outcome]int{health.Healthy: 0, health.Faulty: 1, health.Undecided: 2}

// The rows of the table that have a target.
const (
	flatRow   = "(flat: all)"
	cableRow  = "(routed: a bad cable)"
	routedRow = "(routed: no fault)"
)

// tally sums up the trials.
type tally struct {
	trials, right                               map[string]int
	loads, seconds, soundRoutedRounds           []float64
	falselyHealthy, falselyDrained, soundBlamed int
}

// score prints each target, and fails unless all are met.
func score() error {
	paths, _ := filepath.Glob(filepath.Join(*folder, "*", recordFile))
	if len(paths) == 0 {
		return errors.New("no trials have run")
	}
	t := tally{trials: map[string]int{}, right: map[string]int{}}
	for _, path := range paths {
		if err := t.add(filepath.Dir(path)); err != nil {
			return err
		}
	}
	fmt.Println("| Planted | Trials | Wholly right |\n|---|---|---|")
	for _, row := range slices.Sorted(maps.Keys(t.trials)) {
		fmt.Printf("| %s | %d | %d |\n", strings.Trim(row, "()"), t.trials[row], t.right[row])
	}
	fmt.Printf("\nSeconds for a check: %s. Load average: %s.\n", spread(t.seconds), spread(t.loads))
	if len(t.soundRoutedRounds) > 0 {
		fmt.Printf("Rounds for a sound routed network: %s.\n", spread(t.soundRoutedRounds))
	}
	var missed error
	report := func(what string, count, trials int, target string, isMet bool) {
		if trials == 0 {
			return
		}
		outcome := "met"
		if !isMet {
			outcome, missed = "missed", errors.New("check is not right often enough")
		}
		fmt.Printf("%s: %d of %d (target: %s): %s\n", what, count, trials, target, outcome)
	}
	isMostlyRight := func(row string) bool { return 100*t.right[row] >= 95*t.trials[row] }
	report("Wholly right on a flat network", t.right[flatRow], t.trials[flatRow], "95%", isMostlyRight(flatRow))
	report("Wholly right with a bad cable", t.right[cableRow], t.trials[cableRow], "19 of 20", isMostlyRight(cableRow))
	report("Sound routed networks called faulty", t.soundBlamed, t.trials[routedRow], "none", t.soundBlamed == 0)
	report("Falsely healthy", t.falselyHealthy, len(paths), "none", t.falselyHealthy == 0)
	report("With a sound host drained", t.falselyDrained, len(paths), "none", t.falselyDrained == 0)
	return missed
}

// add judges one trial again, and prints its mistakes.
func (t *tally) add(dir string) error {
	r, result, err := readTrial(dir)
	if err != nil {
		return err
	}
	verdict := health.Judge(result)
	mistakes := planted.Mistakes(r.Faults, verdict)
	if r.Routed != "" {
		mistakes = planted.RoutedMistakes(r.Faults, verdict)
	}
	if r.ExitCode != exitCodes[verdict.Outcome] {
		mistakes = append(mistakes, fmt.Sprintf("it exited with %d", r.ExitCode))
	}
	for _, row := range r.rows() {
		t.trials[row]++
		if len(mistakes) == 0 {
			t.right[row]++
		}
	}
	if len(mistakes) > 0 {
		fmt.Printf("%s: %s\n", dir, strings.Join(mistakes, "; "))
	}
	var victims []string
	for _, f := range r.Faults {
		victims = append(victims, f.Hosts...)
	}
	if verdict.Outcome == health.Healthy && planted.Outcome(r.Faults) != health.Healthy {
		t.falselyHealthy++
	}
	if slices.ContainsFunc(verdict.Failing, func(host string) bool { return !slices.Contains(victims, host) }) {
		t.falselyDrained++
	}
	if r.Routed != "" && len(r.Faults) == 0 && len(result.Pairs) > 0 {
		t.soundRoutedRounds = append(t.soundRoutedRounds, float64(result.Pairs[len(result.Pairs)-1].Round))
		if verdict.Outcome == health.Faulty {
			t.soundBlamed++
		}
	}
	t.loads = append(t.loads, r.LoadAverage)
	t.seconds = append(t.seconds, result.Finished.Sub(result.Started).Seconds())
	return nil
}

// rows returns those of the table that a trial counts in.
func (r record) rows() []string {
	switch {
	case r.Routed != "" && len(r.Faults) == 0:
		return []string{routedRow}
	case r.Routed != "":
		return []string{cableRow, r.Faults[0].Kind + []string{"", " beside a bad host"}[len(r.Faults)-1]}
	}
	rows := []string{flatRow, []string{"(flat: no fault)", "(flat: one fault)", "(flat: two faults)"}[len(r.Faults)],
		fmt.Sprintf("(flat: %s)", units.Count(r.Networks, "network"))}
	for _, f := range r.Faults {
		rows = append(rows, f.Kind)
	}
	return rows
}

func spread(values []float64) string {
	return fmt.Sprintf("%.1f to %.1f, median %.1f", slices.Min(values), slices.Max(values), stats.Median(values))
}

func readTrial(dir string) (r record, result *results.Result, err error) {
	data, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return r, nil, err
	}
	result, err = results.Load(dir)
	return r, result, err
}
