package benchlog

import (
	"cmp"
	"maps"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/base/units"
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
	mebibyte   = 1.048576 // in MB
)

// table is one launch's figures for one series.
//
// What changes a figure's definition goes into its probe's name or its statistic, so that it is never compared with
// another. What only says how the run was set up is a condition: it keeps runs from being pooled.
type table struct {
	results.Series
	datatype   string
	window     int
	conditions map[string]string
	origin     results.Origin
	carrier    results.Carrier
	mpi        *results.MPI
	// header is the line that warnings about the whole table point to.
	header line
	// launch is the same for all tables of one launch. It is empty for a table that is a launch of its own.
	launch string
	// ranksStated is set where the tool printed the rank count, which the test's nature does not fix.
	ranksStated bool
	// hinted is what the lines around the table suggest.
	hinted placement
	rows   []row
}

type row struct {
	size  int
	value float64
	// slowest is the slowest rank's time in microseconds, or 0.
	slowest float64
	overlap results.Overlap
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

// note records a condition, if its value is known.
func (t *table) note(name, value string) {
	if value != "" {
		t.conditions[name] = value
	}
}

// sibling returns a table of the same run, with no rows.
func (t *table) sibling() table {
	other := *t
	other.conditions, other.rows = maps.Clone(t.conditions), nil
	return other
}

// keep adds a table to the result. Rows of one size are parts of one launch, so they are averaged.
func (s *source) keep(t table) {
	if len(t.rows) == 0 {
		s.skipTable(emptyTable, t.header)
		return
	}
	s.tables++
	t.Path = cmp.Or(s.options.Path, t.Path)
	s.settleCounts(&t)
	t.note("datatype", t.datatype)
	t.note("device", t.carrier.Device)
	t.note("version", t.origin.Version)
	if t.window > 0 {
		t.note("window", strconv.Itoa(t.window))
	}
	c, launch, copied := s.curveOf(t), s.launchID(t), false
	for _, r := range averaged(t.rows) {
		p := s.point(c, t, r.size)
		if n := len(p.Samples); n > 0 && p.Samples[n-1].Launch >= launch {
			copied = true
			continue
		}
		sample := results.Sample{Launch: launch, Reported: r.value}
		if r.slowest > 0 {
			sample.Slowest = &results.Slowest{Microseconds: r.slowest}
		}
		if r.overlap.AloneMicroseconds > 0 {
			sample.Overlap = &r.overlap
		}
		p.Samples = append(p.Samples, sample)
	}
	if copied {
		s.skips.add(secondCopy, t.header)
	}
}

// skipTable notes a known tool's table of which nothing is kept.
func (s *source) skipTable(why reason, l line) {
	s.tables++
	s.skips.add(why, l)
}

// ranksOf returns a table's rank count: the tool's own, or else the user's, or else a hint's.
func (s *source) ranksOf(t table) int { return cmp.Or(t.Ranks, s.options.Ranks, t.hinted.ranks) }

// settleCounts gives a table its counts of ranks and hosts, and warns where the sources disagree.
func (s *source) settleCounts(t *table) {
	hinted, ranks := t.hinted, s.ranksOf(*t)
	switch {
	case ranks == 0:
		s.skips.add(noRanks, t.header)
	case t.ranksStated && s.options.Ranks > 0 && ranks != s.options.Ranks:
		s.skips.add(ownRanks, t.header)
	case t.Ranks == 0 && hinted.ranks > 0 && ranks != hinted.ranks:
		s.skips.add(overriddenRanks, t.header)
		t.note("ranks in the log", strconv.Itoa(hinted.ranks))
	}
	t.Ranks = ranks
	wholeJob := hinted.ranks == ranks || hinted.ranks == 0 && !t.ranksStated && hinted.hosts <= ranks
	switch {
	case t.Hosts > 0 || hinted.hosts == 0:
	case wholeJob || hinted.hosts == 1:
		t.Hosts = hinted.hosts
	default: // some of the job's ranks took part, on an unknown number of its hosts
		t.note(jobCondition, "on "+units.Count(hinted.hosts, "host"))
	}
}

func (s *source) launchID(t table) int {
	if id, seen := s.launches[t.launch]; seen {
		return id
	}
	id := len(s.result.Launches)
	s.result.Launches = append(s.result.Launches, results.Launch{ID: id, Path: t.Path, MPI: t.mpi})
	if t.launch != "" {
		s.launches[t.launch] = id
	}
	return id
}

func (s *source) point(c *curve, t table, size int) *results.Point {
	i, seen := c.points[size]
	if !seen {
		i = len(s.result.Points)
		c.points[size] = i
		t.origin.File = filepath.ToSlash(s.file)
		s.result.Points = append(s.result.Points, results.Point{
			Series: t.Series, Size: size, Status: results.StatusOK, Conditions: c.conditions,
			Origin: t.origin, Carrier: t.carrier, Window: t.window, Datatype: t.datatype,
		})
	}
	return &s.result.Points[i]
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
		means[i] = row{size: r.size, value: stats.Mean(values[r.size]), slowest: slowest[r.size]}
		if len(values[r.size]) == 1 {
			means[i].overlap = r.overlap
		}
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
