package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/judge/trend"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/results"
)

const maxHistory = 2000

// history is a folder of dated results.
type history struct {
	trend.Trend
	leftOut []string
}

// loadHistory reads the results in a folder. One that cannot be used is listed, and does not stop the rest.
func loadHistory(folder string) (reportable, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	if len(entries) > maxHistory {
		return nil, fmt.Errorf("%s has %d entries, and a trend takes %d at most; move the oldest away", folder, len(entries), maxHistory)
	}
	var h history
	var dated, undated []*results.Result
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || !mayBeResult(folder, entry) {
			continue
		}
		switch r, err := loadResult(filepath.Join(folder, entry.Name())); {
		case errors.Is(err, errNoResult):
		case err != nil:
			h.leftOut = append(h.leftOut, err.Error())
		case len(r.Points) == 0:
			h.leftOut = append(h.leftOut, fmt.Sprintf("%s has no curves (it is of kind %s)", r.Name, r.Kind))
		case setDate(r):
			dated = append(dated, withoutBulk(r))
		default:
			undated = append(undated, r)
			h.leftOut = append(h.leftOut, r.Name+" has no date; put one in its name, like 2025-03-31")
		}
	}
	switch {
	case len(dated) > 0:
		h.Trend = trend.Of(dated)
		return h, nil
	case len(undated) > 0:
		return nil, fmt.Errorf("the results in %s have no dates; put one in each name, like 2025-03-31, or name the results to overlay them", folder)
	case len(h.leftOut) > 0:
		return nil, fmt.Errorf("%s holds no result that a trend can use: %s", folder, h.leftOut[0])
	}
	return nil, fmt.Errorf("%s %w, and no folders that do; give the folder that --out named", folder, errNoResult)
}

// mayBeResult passes over what an earlier report saved, links to other entries such as "latest",
// and pipes, which would block.
func mayBeResult(folder string, entry os.DirEntry) bool {
	switch filepath.Ext(entry.Name()) {
	case ".html", ".svg", ".png":
		return false
	}
	target, errTarget := filepath.EvalSymlinks(filepath.Join(folder, entry.Name()))
	home, errHome := filepath.EvalSymlinks(folder)
	info, err := os.Stat(target)
	if errors.Join(errTarget, errHome, err) != nil {
		return true // loading says why
	}
	parent, errParent := os.Stat(filepath.Dir(target))
	here, errHere := os.Stat(home)
	alias := entry.Type()&os.ModeSymlink != 0 && errParent == nil && errHere == nil && os.SameFile(parent, here)
	return !alias && (info.IsDir() || info.Mode().IsRegular())
}

// setDate dates a result by its name where it has no date of its own, and reports whether it then has one.
func setDate(r *results.Result) bool {
	if r.Started.IsZero() {
		if m := regexp.MustCompile(`((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)`).FindStringSubmatch(r.Name); m != nil {
			r.Started, _ = time.Parse(time.DateOnly, strings.Join(m[1:], "-"))
		}
	}
	return !r.Started.IsZero()
}

// withoutBulk drops the histograms, which are most of a result and no part of a trend.
func withoutBulk(r *results.Result) *results.Result {
	for _, p := range r.Points {
		for i := range p.Samples {
			p.Samples[i].Tail = nil
		}
	}
	return r
}

func (h history) document() page.Document { return view.Trend(h.Trend, h.leftOut) }

func (h history) caveats() []string {
	var all []string
	for _, why := range h.leftOut {
		all = append(all, "left out: "+why)
	}
	return append(all, overlaid(h.Results).caveats()...)
}

// trendOutput is the JSON of a trend. No list is ever null.
type trendOutput struct {
	FormatVersion int           `json:"format_version"`
	Kind          string        `json:"kind"`
	Results       []string      `json:"results"`
	Tested        int           `json:"figures_tested"`
	Shifts        []trend.Shift `json:"shifts"`
	LeftOut       []string      `json:"left_out"`
}

func (h history) print(w io.Writer, format string) error {
	switch format {
	case "html":
		return h.document().WriteHTML(w)
	case "table", "markdown", "json":
		data := trendOutput{1, "trend", h.Names, h.Testable(), append([]trend.Shift{}, h.Shifts...), append([]string{}, h.leftOut...)}
		return printDocument(w, format, h.document(), data, page.Table{})
	}
	return printResults(w, format, h.Results...)
}
