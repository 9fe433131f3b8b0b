package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/read/profile"
	"github.com/mpibench/mpibench/results"
	"github.com/mpibench/mpibench/scenarios"
)

// reopener reads a file as today's code does, and writes what it read as JSON.
type reopener func(path string, again io.Writer) error

// The first release saved or accepted these files, and they are never edited. Beside the scenario is the plan
// that the first release made of it. Workloads are never written again: TestWorkloadFilesOfVersion1, in their
// own package, states every value that they hold.
func TestTheFirstReleasesFilesOpenWhole(t *testing.T) {
	t.Chdir(lab.Source("."))
	for path, reopen := range map[string]reopener{
		"results/testdata/v1-run.json":                      reopenResult,
		"results/testdata/v1-import.json":                   reopenResult,
		"results/testdata/v1-check.json":                    reopenResult,
		"internal/judge/setup/testdata/v1.json":             reopenResult,
		"cmd/mpibench/testdata/comparison-v1.json":          reopenJSON[compare.Comparison],
		"cmd/mpibench/testdata/advice-v1.json":              reopenJSON[advise.Advice],
		"internal/read/workload/testdata/profile-v1.json":   reopenProfile,
		"internal/read/profile/testdata/v1-incomplete.json": reopenProfile,
	} {
		wantWhole(t, path, path, reopen)
	}
	wantWhole(t, "cmd/mpibench/testdata/scenario-v1.yaml", "cmd/mpibench/testdata/scenario-v1-plan.json",
		reopenScenario)
}

func wantWhole(t *testing.T, path, expected string, reopen reopener) {
	t.Helper()
	var again bytes.Buffer
	var want, got any
	saved, err := os.ReadFile(expected)
	err = errors.Join(err, reopen(path, &again), json.Unmarshal(saved, &want), json.Unmarshal(again.Bytes(), &got))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	for _, loss := range lostValues("", want, got) {
		t.Errorf("%s: %s", path, loss)
	}
}

// lostValues lists the values of want that got lacks or has changed. Got may have more fields.
func lostValues(path string, want, got any) (lost []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			lost = append(lost, lostValues(path+"."+name, value, fields[name])...)
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			return []string{fmt.Sprintf("%s had %d items, and has %d", path, len(want), len(items))}
		}
		for i, item := range want {
			lost = append(lost, lostValues(fmt.Sprintf("%s[%d]", path, i), item, items[i])...)
		}
	default:
		if want != got {
			return []string{fmt.Sprintf("%s was %v, and is %v", path, want, got)}
		}
	}
	return lost
}

func reopenResult(path string, again io.Writer) error {
	result, err := results.Load(path)
	if err != nil {
		return err
	}
	return result.Write(again)
}

func reopenProfile(path string, again io.Writer) error {
	saved, errRead := os.ReadFile(path)
	p, err := profile.Parse(saved)
	if err := errors.Join(errRead, err); err != nil {
		return err
	}
	return p.Write(again)
}

func reopenJSON[T any](path string, again io.Writer) error {
	var value T
	saved, err := os.ReadFile(path)
	return errors.Join(err, json.Unmarshal(saved, &value), json.NewEncoder(again).Encode(&value))
}

func reopenScenario(path string, again io.Writer) error {
	plan, err := scenarios.Load(path)
	return errors.Join(err, json.NewEncoder(again).Encode(plan))
}
