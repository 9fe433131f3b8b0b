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
	"runtime"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/internal/render/page"
)

// links are those that the script measure sets up, slowest first.
var links = []string{"200mbit", "1gbit", "unshaped"}

type prediction struct {
	Seconds float64 `json:"seconds"`
	Low     float64 `json:"seconds_low"`
	High    float64 `json:"seconds_high"`

	from, to string
	truth    float64
	// crowded is set where the ranks outnumbered the CPUs. advise warns that such times are not sound.
	crowded bool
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
			walls, crowded, err := wallTimes(j.runs(to, name, "?"))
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
					p, err := j.predict(profile, prediction{from: from, to: to, truth: truth, crowded: crowded})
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
	published, err := j.published()
	if err != nil {
		return err
	}
	report := page.Document{Title: "Predicted against real run times", Blocks: []page.Block{errorsTable, summary,
		page.Paragraph(fmt.Sprintf("Two identical runs differed by %.1f%% at the median.", 100*stats.Median(noise))),
		published}}
	if err := report.WriteMarkdown(os.Stdout); err != nil || passed {
		return err
	}
	return errors.New("the runs with a CPU for each rank missed a target")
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

func wallTimes(folders []string) (seconds []float64, crowded bool, err error) {
	for _, folder := range folders {
		w, err := workload.Load(folder)
		if err != nil {
			return nil, false, err
		}
		seconds, crowded = append(seconds, w.Wall().Seconds()), w.Ranks > runtime.NumCPU()
	}
	if len(seconds) == 0 {
		return nil, false, errors.New("a workload has not run on every link; run measure again")
	}
	return seconds, crowded, nil
}

// predict asks the command itself, with the faster link standing in for RDMA.
func (j judge) predict(profile string, p prediction) (prediction, error) {
	curves := func(link string) string { return filepath.Join(j.folder, link, "curves") }
	return j.ask(profile, curves(p.from), curves(p.to), p.faster(), p)
}

// ask fills in the time of a profile from one network on another.
func (j judge) ask(profile, profiled, target string, faster bool, p prediction) (prediction, error) {
	out, err := os.MkdirTemp("", "bench-advise-")
	if err != nil {
		return p, err
	}
	defer os.RemoveAll(out)
	from, to := "standard", "rdma"
	if !faster {
		from, to = to, from
	}
	cmd := exec.Command(j.mpibench, "advise", "--format", "json", "--out", out,
		"--profile", profile, "--profiled-on", from,
		"--"+from, profiled, "--"+to, target)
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
