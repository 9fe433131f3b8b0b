package workload

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
)

// reportStart matches the beginning of each report that a batch job's output may hold.
var reportStart = regexp.MustCompile(`(?:<\?xml[^>]*>\s*)?<ipm_job_profile|@ mpiP\b|##IPMv?\d`)

// SplitJob parts FILE#N into the file and the number of a job in it. The number is zero where there is none,
// or where a file has the whole name.
func SplitJob(path string) (file string, job int) {
	at := strings.LastIndexByte(path, '#')
	if _, err := os.Stat(path); err == nil || at < 0 {
		return path, 0
	}
	job, err := strconv.Atoi(path[at+1:])
	if err != nil || job < 1 {
		return path, 0
	}
	return path[:at], job
}

// chooseJob returns the report of one job, counted from 1. With zero, the file must hold only one.
func chooseJob(file string, data []byte, job int) ([]byte, error) {
	var reports [][]byte
	starts := reportStart.FindAllIndex(data, -1)
	for i, start := range starts {
		end := len(data)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		reports = append(reports, data[start[0]:end])
	}
	switch {
	case len(reports) < 2 && job < 2:
		return data, nil
	case job > len(reports):
		return nil, fmt.Errorf("%s holds %s, so there is no #%d", file, units.Count(max(len(reports), 1), "job"), job)
	case job > 0:
		return reports[job-1], nil
	}
	const mostListed = 10
	var choices strings.Builder
	for i, report := range reports[:min(len(reports), mostListed)] {
		about := "cannot be read"
		if w, err := readOne(file, report); err == nil {
			about = fmt.Sprintf("%s, %s, %s s", w.Name, units.Count(w.Ranks, "rank"), units.Number(w.Wall().Seconds()))
		}
		fmt.Fprintf(&choices, "\n  %s#%d  %s", file, i+1, about)
	}
	return nil, fmt.Errorf("%s holds %d jobs; choose one by adding its number to the name:%s",
		file, len(reports), &choices)
}
