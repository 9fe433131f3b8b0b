package scenarios_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
	"github.com/mpibench/mpibench/scenarios"
)

func TestMain(m *testing.M) {
	scenarios.Serve()
	os.Exit(m.Run())
}

func shortPlan(sizes ...int) results.Plan {
	return results.Plan{
		Paths: []results.Path{results.PathShm}, Probes: []results.Sweep{{Probe: "latency", Sizes: sizes}},
		Repeats: 1, Iterations: 10, Wait: results.WaitBlock, Timeout: time.Minute,
	}
}

func TestRunSavesWhatItReturnsAndNeverOverwrites(t *testing.T) {
	options := scenarios.Options{Out: filepath.Join(t.TempDir(), "night")}
	got, err := scenarios.Run(t.Context(), shortPlan(8), options)
	if err != nil || !got.Complete || got.Name != "night" {
		t.Fatalf("got %+v, %v", got, err)
	}
	saved, err := results.Load(options.Out)
	if err != nil || saved.Points[0].Values()[0] != got.Points[0].Values()[0] {
		t.Errorf("saved %+v, %v", saved, err)
	}
	if _, err := os.Stat(filepath.Join(options.Out, "report.html")); err != nil {
		t.Error(err)
	}
	if got, err := scenarios.Run(t.Context(), shortPlan(8), options); got != nil || err == nil {
		t.Errorf("a second run into the folder gave %+v, %v", got, err)
	}
}

func TestACancelledRunReturnsItsFinishedPoints(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := scenarios.Run(ctx, shortPlan(8, 16, 32), scenarios.Options{Progress: func(done float64, _ string) {
		if done > 0 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || got == nil || got.Complete || len(got.Points) == 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRunRefusesABadPlan(t *testing.T) {
	if _, err := scenarios.Run(t.Context(), shortPlan(), scenarios.Options{}); err == nil ||
		!strings.Contains(err.Error(), "latency has no sizes") {
		t.Errorf("got %v", err)
	}
}
