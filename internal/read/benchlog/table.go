package benchlog

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/results"
)

// Statistics that other tools have and we do not.
const (
	// statisticBackToBack times collective calls with no barrier between them, so that they overlap.
	statisticBackToBack results.Statistic = "back-to-back mean"
	statisticMedian     results.Statistic = "median"
)

const (
	hostMemory = "host"
	gpuMemory  = "gpu"
)

// table is one launch's figures for one series.
type table struct {
	results.Series
	variant
	origin  results.Origin
	carrier results.Carrier
	// header is the line that warnings about the whole table point to.
	header line
	// launch is the same for all tables of one launch. It is empty for a table that is a launch of its own.
	launch string
	// ranksStated is set where the file, and not the test's nature, gave the rank count.
	ranksStated bool
	rows        []row
}

// variant is what a figure's definition depends on, beyond its series.
type variant struct {
	datatype string
	window   int
}

type row struct {
	size  int
	value float64
	// slowest is the slowest rank's time in microseconds, or 0.
	slowest float64
}

// curveKey includes the tool, so that two tools' tables are never pooled as repeats.
type curveKey struct {
	results.Series
	tool string
}

type pointKey struct {
	curveKey
	size int
}

// add appends a row, unless its figure is zero.
func (s *source) add(t *table, l line, r row) {
	if r.value < 1e-9 {
		s.skips.add(zeroRow, l)
		return
	}
	t.rows = append(t.rows, r)
}

// qualify marks a figure as having a definition of its own.
func (t *table) qualify(how string) { t.Statistic += results.Statistic(", " + how) }

// keep adds a table to the result. Rows of one size are parts of one launch, so they are averaged.
func (s *source) keep(t table) {
	s.tables++
	if len(t.rows) == 0 {
		s.skips.add(emptyTable, t.header)
		return
	}
	s.complete(&t)
	launch, copied := s.launchID(t), false
	for _, r := range averaged(t.rows) {
		p := s.point(t, r.size)
		if n := len(p.Samples); n > 0 && p.Samples[n-1].Launch >= launch {
			copied = true
			continue
		}
		sample := results.Sample{Launch: launch, Reported: r.value}
		if r.slowest > 0 {
			sample.Slowest = &results.Slowest{Microseconds: r.slowest}
		}
		p.Samples = append(p.Samples, sample)
	}
	if copied {
		s.skips.add(secondCopy, t.header)
	}
}

// complete fills in what the options supply, and keeps a table apart from others of another variant.
func (s *source) complete(t *table) {
	t.Path = cmp.Or(s.options.Path, t.Path)
	if t.ranksStated && s.options.Ranks > 0 && t.Ranks > 0 && t.Ranks != s.options.Ranks {
		s.skips.add(otherRanks, t.header)
	}
	t.Ranks = cmp.Or(t.Ranks, s.options.Ranks)
	if t.Ranks == 0 {
		s.skips.add(noRanks, t.header)
	}
	first, seen := s.variants[curveKey{t.Series, t.origin.Tool}]
	if !seen {
		s.variants[curveKey{t.Series, t.origin.Tool}] = t.variant
	}
	if seen && first.datatype != t.datatype {
		t.qualify(cmp.Or(t.datatype, "unknown datatype"))
	}
	if seen && first.window != t.window {
		t.qualify(fmt.Sprintf("window of %d", t.window))
	}
}

func (s *source) launchID(t table) int {
	if id, seen := s.launches[t.launch]; seen {
		return id
	}
	id := len(s.result.Launches)
	s.result.Launches = append(s.result.Launches, results.Launch{ID: id, Path: t.Path, MPI: s.hints.mpi})
	if t.launch != "" {
		s.launches[t.launch] = id
	}
	return id
}

func (s *source) point(t table, size int) *results.Point {
	key := pointKey{curveKey{t.Series, t.origin.Tool}, size}
	i, seen := s.points[key]
	if !seen {
		i = len(s.result.Points)
		s.points[key] = i
		t.origin.File = filepath.ToSlash(s.file)
		s.result.Points = append(s.result.Points, results.Point{
			Series: t.Series, Size: size, Status: results.StatusOK,
			Origin: t.origin, Carrier: t.carrier, Window: t.window, Datatype: t.datatype,
		})
	}
	return &s.result.Points[i]
}

// separateTools restores another tool's name for a test where OSU has the same series. OSU keeps the probe's name.
func (im *Importer) separateTools() {
	for i, p := range im.result.Points {
		if _, shared := im.variants[curveKey{p.Series, "osu"}]; shared && p.Origin.Tool != "osu" {
			im.result.Points[i].Probe = p.Origin.Test
		}
	}
}

// averaged makes one row of each size, with the mean figure and the slowest rank.
func averaged(rows []row) []row {
	var means []row
	values, slowest := map[int][]float64{}, map[int]float64{}
	for _, r := range rows {
		if values[r.size] == nil {
			means = append(means, r)
		}
		values[r.size], slowest[r.size] = append(values[r.size], r.value), max(slowest[r.size], r.slowest)
	}
	for i, r := range means {
		means[i] = row{r.size, stats.Mean(values[r.size]), slowest[r.size]}
	}
	return means
}

// datatypeName gives the names of MPI and NCCL for a type as a run records them.
func datatypeName(name string) string {
	name = strings.TrimPrefix(strings.ToLower(strings.TrimSuffix(name, ".")), "mpi_")
	sized := map[string]string{"float": "float32", "double": "float64", "int": "int32", "half": "float16"}
	return cmp.Or(sized[name], name)
}

func isReduction(probe string) bool {
	return strings.Contains(strings.ToLower(probe), "reduce")
}
