package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/mpibench/mpibench/internal/read/profile"
	"github.com/mpibench/mpibench/internal/render/page"
)

// These are the nanoseconds a day that GROMACS reached on HECBioSim's 61k-atom benchmark, with 32 ranks on a node and
// steps of 2 fs. They are from apps/gromacs/gromacs.ipynb in github.com/stackhpc/hpc-tests at eedad00 (Apache-2.0),
// whose cluster also gave the two reference networks.
const onOneNode, onInfiniBand, onRoCE = 30.772, 50.048, 43.772

// countedSteps is the length of the run that gives the counts, as published.mdp sets it.
const countedSteps = 100

func timeOfSteps(nanosecondsADay float64) time.Duration {
	return time.Duration(countedSteps * 2e-6 / nanosecondsADay * float64(24*time.Hour))
}

// published predicts a published job on two nodes, from each of its networks to the other. No profile of it was
// published. So its counts come from a crowded run of a stand-in, and its compute is half of its time on one node.
func (j judge) published() (page.Block, error) {
	counts := filepath.Join(j.folder, "published", "counts")
	if _, err := os.Stat(counts + ".done"); errors.Is(err, os.ErrNotExist) {
		return page.Paragraph("The counts of the published job were not measured."), nil
	}
	data, errRead := os.ReadFile(filepath.Join(counts, "result.json"))
	p, err := profile.Parse(data)
	if err := errors.Join(errRead, err); err != nil {
		return nil, err
	}
	table := page.Table{Caption: "Published GROMACS on 2 nodes of 32 ranks, in ms a step"}
	for i, heading := range []string{"From", "To", "Published", "Predicted", "Range", "Error", "Error of no change"} {
		table.Columns = append(table.Columns, page.Column{Heading: heading, Numeric: i > 1})
	}
	times := map[string]time.Duration{"infiniband-100": timeOfSteps(onInfiniBand), "roce-25": timeOfSteps(onRoCE)}
	for _, pair := range [][2]string{{"roce-25", "infiniband-100"}, {"infiniband-100", "roce-25"}} {
		from, to := pair[0], pair[1]
		timed := filepath.Join(j.folder, "published", from+".json")
		if err := saveWithTimes(p, timed, times[from], timeOfSteps(onOneNode)/2); err != nil {
			return nil, err
		}
		got, err := j.ask(timed, from, to, times[to] < times[from], prediction{truth: times[to].Seconds()})
		if err != nil {
			return nil, err
		}
		perStep := func(seconds float64) string { return fmt.Sprintf("%.2f", 1e3*seconds/countedSteps) }
		errorOf := func(seconds float64) string { return fmt.Sprintf("%+.1f%%", 100*(seconds/got.truth-1)) }
		table.Rows = append(table.Rows, []string{
			from, to, perStep(got.truth), perStep(got.Seconds), perStep(got.Low) + " to " + perStep(got.High),
			errorOf(got.Seconds), errorOf(times[from].Seconds()),
		})
	}
	return table, nil
}

// saveWithTimes saves a profile's counts with other times, and without all that it says of its own machine.
func saveWithTimes(p *profile.Profile, path string, wall, compute time.Duration) error {
	timed := *p
	timed.Ranks, timed.Networks, timed.Warnings = nil, nil, nil
	for _, r := range p.Ranks {
		r.Wall, r.MPI, r.CPU, r.Queued, r.CPUs = wall, wall-compute, 0, 0, nil
		timed.Ranks = append(timed.Ranks, r)
	}
	var saved bytes.Buffer
	if err := timed.Write(&saved); err != nil {
		return err
	}
	return os.WriteFile(path, saved.Bytes(), 0o644)
}
