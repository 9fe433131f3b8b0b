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

// score fails unless 95% of the trials are wholly right, none with a fault is healthy, and no sound host is drained.
func score() error {
	paths, _ := filepath.Glob(filepath.Join(*folder, "*", recordFile))
	if len(paths) == 0 {
		return errors.New("no trials have run")
	}
	trials, right := map[string]int{}, map[string]int{}
	var loads, seconds []float64
	falselyHealthy, falselyDrained := 0, 0
	for _, path := range paths {
		r, result, err := readTrial(filepath.Dir(path))
		if err != nil {
			return err
		}
		verdict := health.Judge(result)
		mistakes := planted.Mistakes(r.Faults, verdict)
		if r.ExitCode != exitCodes[verdict.Outcome] {
			mistakes = append(mistakes, fmt.Sprintf("it exited with %d", r.ExitCode))
		}
		rows := []string{"(all)", []string{"(no fault)", "(one fault)", "(two faults)"}[len(r.Faults)],
			fmt.Sprintf("(%s)", units.Count(r.Networks, "network"))}
		var victims []string
		for _, f := range r.Faults {
			rows, victims = append(rows, f.Kind), append(victims, f.Hosts...)
		}
		for _, row := range rows {
			trials[row]++
			if len(mistakes) == 0 {
				right[row]++
			}
		}
		if len(mistakes) > 0 {
			fmt.Printf("%s: %s\n", filepath.Dir(path), strings.Join(mistakes, "; "))
		}
		if verdict.Outcome == health.Healthy && planted.Outcome(r.Faults) != health.Healthy {
			falselyHealthy++
		}
		if slices.ContainsFunc(verdict.Failing, func(host string) bool { return !slices.Contains(victims, host) }) {
			falselyDrained++
		}
		loads, seconds = append(loads, r.LoadAverage), append(seconds, result.Finished.Sub(result.Started).Seconds())
	}
	fmt.Println("| Planted | Trials | Wholly right |\n|---|---|---|")
	for _, row := range slices.Sorted(maps.Keys(trials)) {
		fmt.Printf("| %s | %d | %d |\n", strings.Trim(row, "()"), trials[row], right[row])
	}
	fmt.Printf("\nFalsely healthy: %d. With a sound host drained: %d. Seconds for a check: %s. Load average: %s.\n",
		falselyHealthy, falselyDrained, spread(seconds), spread(loads))
	if falselyHealthy+falselyDrained > 0 || 100*right["(all)"] < 95*len(paths) {
		return errors.New("check is not right often enough")
	}
	return nil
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
