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
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab/planted"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// score fails unless 95% of the faulty trials are wholly right, and no healthy one has a failure.
func score() error {
	paths, _ := filepath.Glob(filepath.Join(*folder, "*", recordFile))
	trials, right := map[string]int{}, map[string]int{}
	var loads, seconds []float64
	failedHealthy, doubts := 0, 0
	for _, path := range paths {
		r, result, err := readTrial(filepath.Dir(path))
		if err != nil {
			return err
		}
		findings := health.Judge(result).Findings
		missed, wrong := planted.Score(r.Faults, findings)
		rows := []string{[]string{"(healthy)", "(one fault)", "(two faults)"}[len(r.Faults)]}
		for _, f := range r.Faults {
			rows = append(rows, f.Code)
		}
		for _, row := range rows {
			if trials[row]++; len(missed)+len(wrong) == 0 {
				right[row]++
			}
		}
		if len(missed)+len(wrong) > 0 {
			fmt.Printf("%s: planted %v, missed %v, wrong %v\n", filepath.Dir(path), r.Faults, missed, wrong)
		}
		if len(r.Faults) == 0 && slices.ContainsFunc(wrong, func(f results.Finding) bool { return f.Severity == results.SeverityFail }) {
			failedHealthy++
		}
		if slices.ContainsFunc(findings, func(f results.Finding) bool { return f.Code == "unconfirmed" }) {
			doubts++
		}
		loads, seconds = append(loads, r.LoadAverage), append(seconds, result.Finished.Sub(result.Started).Seconds())
	}
	if len(paths) == 0 {
		return errors.New("no trials have run")
	}
	fmt.Println("| Planted | Trials | Wholly right |\n|---|---|---|")
	for _, row := range slices.Sorted(maps.Keys(trials)) {
		fmt.Printf("| %s | %d | %d |\n", strings.Trim(row, "()"), trials[row], right[row])
	}
	fmt.Printf("\n%d trials left a suspect unconfirmed. Seconds for a check: %s. Load average: %s.\n", doubts, spread(seconds), spread(loads))
	faulty, found := trials["(one fault)"]+trials["(two faults)"], right["(one fault)"]+right["(two faults)"]
	if failedHealthy > 0 || 100*found < 95*faulty {
		return fmt.Errorf("%d of %d faulty trials were right, and %d healthy ones failed", found, faulty, failedHealthy)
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
	file, err := os.Open(filepath.Join(dir, store.ResultFile))
	if err != nil {
		return r, nil, err
	}
	defer file.Close()
	result, err = results.Read(file)
	return r, result, err
}
