package read

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/resultpath"
	"github.com/mpibench/mpibench/internal/judge/trend"
	"github.com/mpibench/mpibench/results"
)

const maxHistory = 2000

// History is the results in a folder that have a date, and either curves or pairs.
type History struct {
	Results []*results.Result
	// Checks are judged as they are read, since their results are too large to keep.
	Checks []trend.Check
	// LeftOut says why each other entry could not be used.
	LeftOut []string
}

// IsHistory reports whether a path is a folder with no result of its own, so that it may hold a history.
func IsHistory(path string) bool {
	_, err := resultpath.Find(path)
	return errors.Is(err, resultpath.ErrNoResult)
}

// LoadHistory reads the results in a folder. One that cannot be used is listed, and does not stop the rest.
// Checks are judged against the specification, if one is given, and otherwise against their own.
func LoadHistory(folder string, specification *results.Specification) (*History, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	if len(entries) > maxHistory {
		return nil, fmt.Errorf("%s has %d entries, and a trend takes %d at most; move the oldest away",
			folder, len(entries), maxHistory)
	}
	h, undated := new(History), 0
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || !mayBeResult(folder, entry) {
			continue
		}
		r, err := Result(filepath.Join(folder, entry.Name()))
		if err == nil && r.Started.IsZero() {
			r.Started = dateInName(r.Name)
		}
		switch {
		case errors.Is(err, resultpath.ErrNoResult):
		case err != nil:
			h.LeftOut = append(h.LeftOut, err.Error())
		case r.Kind == results.KindCheck:
			r.Specification = cmp.Or(specification, r.Specification)
			h.Checks = append(h.Checks, trend.Summarize(r))
		case len(r.Points) == 0:
			h.LeftOut = append(h.LeftOut, fmt.Sprintf("%s has no curves (it is of kind %s)", r.Name, r.Kind))
		case !r.Started.IsZero():
			h.Results = append(h.Results, withoutHistograms(r))
		default:
			undated++
			h.LeftOut = append(h.LeftOut, r.Name+" has no date; put one in its name, like 2025-03-31")
		}
	}
	switch {
	case specification != nil && len(h.Checks) == 0:
		return nil, fmt.Errorf("--spec judges checks, and %s holds none", folder)
	case len(h.Results) > 0 || len(h.Checks) > 0:
		return h, nil
	case undated > 0:
		return nil, fmt.Errorf("the results in %s have no dates; "+
			"put one in each name, like 2025-03-31, or name the results to overlay them", folder)
	case len(h.LeftOut) > 0:
		return nil, fmt.Errorf("%s holds no result that a trend can use: %s", folder, h.LeftOut[0])
	}
	return nil, fmt.Errorf("%s %w, and no folders that do; give the folder that --out named",
		folder, resultpath.ErrNoResult)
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

var datePattern = regexp.MustCompile(`((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)`)

// dateInName returns the date in a name such as osu-2025-03-31.txt, or the zero time.
func dateInName(name string) time.Time {
	parts := datePattern.FindStringSubmatch(name)
	if parts == nil {
		return time.Time{}
	}
	date, _ := time.Parse(time.DateOnly, strings.Join(parts[1:], "-"))
	return date
}

// withoutHistograms drops the histograms, which are most of a result and no part of a trend.
func withoutHistograms(r *results.Result) *results.Result {
	for _, p := range r.Points {
		for i := range p.Samples {
			p.Samples[i].Tail = nil
		}
	}
	return r
}
