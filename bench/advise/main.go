// Command advise judges the model behind mpibench advise on the runs that measure has saved.
// Each run on each link predicts every other link, where the truth is the median of the real runs.
//
//	go run ./bench/advise MPIBENCH FOLDER
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/internal/render/page"
)

// links are those that the script measure sets up, slowest first.
var links = []string{"200mbit", "1gbit", "unshaped"}

// The model passes if its median error is at most maxError, and a share minInRange of the real times lie in its ranges.
const maxError, minInRange = 0.10, 0.8

type prediction struct {
	Seconds float64 `json:"seconds"`
	Low     float64 `json:"seconds_low"`
	High    float64 `json:"seconds_high"`

	from, to string
	truth    float64
}

func (p prediction) faster() bool { return slices.Index(links, p.to) > slices.Index(links, p.from) }

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: advise MPIBENCH FOLDER")
		os.Exit(2)
	}
	if err := (judge{os.Args[1], os.Args[2]}).run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench-advise:", err)
		os.Exit(1)
	}
}

type judge struct{ mpibench, folder string }

func (j judge) run() error {
	var all []prediction
	var noise []float64
	errorsTable := page.Table{
		Caption: "Run time in seconds, and the error of the median prediction from each other link",
		Columns: []page.Column{{Heading: "Workload"}},
	}
	for _, to := range links {
		errorsTable.Columns = append(errorsTable.Columns, page.Column{Heading: to + " (s)", Numeric: true})
		for _, from := range others(to) {
			errorsTable.Columns = append(errorsTable.Columns, page.Column{Heading: "from " + from, Numeric: true})
		}
	}
	for _, first := range j.runs(links[0], "*", "1") {
		name := strings.TrimSuffix(filepath.Base(first), "-1")
		row := []string{name}
		for _, to := range links {
			walls, err := wallTimes(j.runs(to, name, "?"))
			if err != nil {
				return err
			}
			for i := range walls[1:] {
				noise = append(noise, math.Abs(walls[i+1]/walls[i]-1))
			}
			truth := stats.Median(walls)
			row = append(row, fmt.Sprintf("%.2f", truth))
			for _, from := range others(to) {
				var seconds []float64
				for _, profile := range j.runs(from, name, "?") {
					p, err := j.predict(profile, prediction{from: from, to: to, truth: truth})
					if err != nil {
						return err
					}
					all = append(all, p)
					seconds = append(seconds, p.Seconds)
				}
				row = append(row, fmt.Sprintf("%+.0f%%", 100*(stats.Median(seconds)/truth-1)))
			}
		}
		errorsTable.Rows = append(errorsTable.Rows, row)
	}
	summary, passed := summarise(all)
	report := page.Document{Title: "Predicted against real run times", Blocks: []page.Block{errorsTable, summary,
		page.Paragraph(fmt.Sprintf("Two identical runs differed by %.1f%% at the median.", 100*stats.Median(noise)))}}
	if err := report.WriteMarkdown(os.Stdout); err != nil || passed {
		return err
	}
	return errors.New("the median error must be at most 10%, and the range must hold 8 in 10")
}

func others(link string) []string {
	return slices.DeleteFunc(slices.Clone(links), func(l string) bool { return l == link })
}

// runs lists the folders of finished runs.
func (j judge) runs(link, name, round string) []string {
	paths, _ := filepath.Glob(filepath.Join(j.folder, link, name+"-"+round+".done"))
	for i := range paths {
		paths[i] = strings.TrimSuffix(paths[i], ".done")
	}
	return paths
}

func wallTimes(folders []string) (seconds []float64, err error) {
	for _, folder := range folders {
		w, err := workload.Load(folder)
		if err != nil {
			return nil, err
		}
		seconds = append(seconds, w.Wall().Seconds())
	}
	if len(seconds) == 0 {
		return nil, errors.New("a workload has not run on every link; run measure again")
	}
	return seconds, nil
}

// predict asks the command itself, with the faster link standing in for RDMA.
func (j judge) predict(profile string, p prediction) (prediction, error) {
	out, err := os.MkdirTemp("", "bench-advise-")
	if err != nil {
		return p, err
	}
	defer os.RemoveAll(out)
	from, to := "standard", "rdma"
	if !p.faster() {
		from, to = to, from
	}
	cmd := exec.Command(j.mpibench, "advise", "--format", "json", "--out", out,
		"--profile", profile, "--profiled-on", from,
		"--"+from, filepath.Join(j.folder, p.from, "curves"), "--"+to, filepath.Join(j.folder, p.to, "curves"))
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return p, fmt.Errorf("%s: %s", cmd, exit.Stderr)
	}
	var sides map[string]json.RawMessage
	if err := errors.Join(err, json.Unmarshal(output, &sides)); err != nil {
		return p, err
	}
	err = json.Unmarshal(sides[to], &p)
	return p, err
}

func summarise(all []prediction) (table page.Table, passed bool) {
	table = page.Table{Caption: "Each single prediction", Columns: []page.Column{{Heading: "Direction"}}}
	for _, heading := range []string{"Predictions", "Median error", "90th percentile", "Worst", "In range"} {
		table.Columns = append(table.Columns, page.Column{Heading: heading, Numeric: true})
	}
	for _, direction := range []string{"Slow to fast", "Fast to slow", "All"} {
		var errs []float64
		inRange := 0
		for _, p := range all {
			if direction == "All" || p.faster() == (direction == "Slow to fast") {
				errs = append(errs, math.Abs(p.Seconds/p.truth-1))
				if p.Low <= p.truth && p.truth <= p.High {
					inRange++
				}
			}
		}
		high, worst := stats.Quantile(errs, 0.9), stats.Quantile(errs, 1)
		table.Rows = append(table.Rows, []string{
			direction, fmt.Sprint(len(errs)), fmt.Sprintf("%.1f%%", 100*stats.Median(errs)),
			fmt.Sprintf("%.0f%%", 100*high), fmt.Sprintf("%.0f%%", 100*worst), fmt.Sprint(inRange),
		})
		passed = len(errs) > 0 && stats.Median(errs) <= maxError && float64(inRange) >= minInRange*float64(len(errs))
	}
	return table, passed
}
