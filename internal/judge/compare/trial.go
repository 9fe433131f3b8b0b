package compare

import (
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// leastHistory is how many earlier results show enough scatter to judge figures that have one launch.
const leastHistory = 3

// trial is the statistical test of one aspect of a curve.
type trial struct {
	curve  Curve
	aspect aspect
	cells  []cell
	// old is the series on the old side.
	old         results.Series
	interleaved bool
	// pairs holds a trial for each pair of hosts, where the launches had several. Each has its pair, and this as whole.
	pairs []*trial
	pair  hostPair
	whole *trial

	// These are set by judge: the error rate on each side, the drift of the median size, and the shifts found so far.
	alpha, usualDrift  float64
	shifts, usualPairs map[[2]int]shift
}

// cell holds a trial's samples at one size.
type cell struct {
	size int
	// contrasts has one for each old result, newest first. It is nil where that has too few samples like the new.
	contrasts []*contrast
	// before and after are the samples that are compared, or all of them if none can be.
	before, after []sample
	// strata are those of the newest old result that has any.
	strata  []stratum
	typical bool
	// single is set where a side has one launch, and no history shows the noise.
	single bool
	// rough is set for a tail that comes from few round trips. It may show a change, and is otherwise left out.
	rough bool
	// A change must be beyond proof to be claimed, and within limit to be ruled out. They differ only for stalls.
	proof, limit float64

	// These are set by judge. The interval is the estimate itself where there is only one launch on each side.
	shift               shift
	estimate, low, high float64
	// alone is the verdict without the neighbouring sizes.
	verdict, alone Verdict
	repeats        int
}

// unlike reports whether the two sides ran under such different conditions that no verdict is safe.
func (c *cell) unlike() bool {
	return !slices.ContainsFunc(c.contrasts, func(each *contrast) bool { return each != nil })
}

func (c *cell) testable() bool { return !c.single && !c.unlike() }

// trials makes a trial of each aspect that both sides of a match have.
// The old results are newest first, and the match is with the first.
func (c *Comparison) trials(m match, olds []sides) []*trial {
	if m.before.Ranks != m.after.Ranks {
		c.warn(results.SeverityWarn, "ranks-unknown",
			"Only one side gives the rank count of "+m.after.Probe+". It was taken to be the same.",
			"Supply it with import --ranks.")
	}
	if (m.before.Hosts == 0) != (m.after.Hosts == 0) {
		c.warn(results.SeverityWarn, "hosts-unknown",
			"One side does not say how many hosts it ran on. It was taken to be "+
				units.Count(max(m.before.Hosts, m.after.Hosts), "host")+", as on the other.", hostsAdvice)
	}
	var all []*trial
	for of, suffix := range []string{figures: "", tails: " p99", stalls: " stalls"} {
		t := &trial{aspect: aspect(of), old: m.before.Series, interleaved: c.Interleaved}
		t.curve = Curve{Name: m.name + suffix, Series: m.after.Series, Tail: t.aspect == tails}
		if t.aspect == stalls {
			t.curve.Unit = TimesTypical
		}
		byPair := map[hostPair]*trial{}
		for _, both := range common(m) {
			if read := readSize(olds, both[1], t.aspect); read != nil {
				t.addCell(read, c.Limits, byPair)
				t.cells[len(t.cells)-1].rough = t.aspect == tails && (hasRoughTail(both[0]) || hasRoughTail(both[1]))
				t.curve.SoftwareRDMA = t.curve.SoftwareRDMA || both[0].Carrier.Software || both[1].Carrier.Software
			}
		}
		if len(t.pairs) < 2 {
			t.pairs = nil
		}
		if len(t.cells) > 0 {
			all = append(all, t)
		}
	}
	return all
}

// reading is what one old result and the new have at one size.
type reading struct {
	old           string
	size          int
	before, after []sample
	strata        []stratum
	rounding      float64
	typical       bool
}

// readSize returns a reading for each old result, or nil unless the first and the new both have the aspect.
func readSize(olds []sides, now results.Point, of aspect) []reading {
	readings := make([]reading, len(olds))
	for i, s := range olds {
		old := s.before.points[now.Size]
		r := reading{old: s.old, size: now.Size, typical: hasTypical(old) && hasTypical(now)}
		r.before, r.after = s.before.samples(old, of, r.typical), s.after.samples(now, of, r.typical)
		// Only the quickest launches may have timed enough round trips for a tail, and they prove nothing of the rest.
		if len(r.before) <= len(old.Samples)/2 || len(r.after) <= len(now.Samples)/2 {
			if i == 0 {
				return nil
			}
			continue
		}
		r.strata, r.rounding = s.strata(r.before, r.after, of), rounding(old, r.before)+rounding(now, r.after)
		readings[i] = r
	}
	return readings
}

// addCell adds one size to the trial, and to those of its pairs of hosts.
func (t *trial) addCell(readings []reading, limits Limits, byPair map[hostPair]*trial) {
	t.cells = append(t.cells, t.newCell(readings, limits))
	ofPair := map[hostPair][]reading{}
	var pairs []hostPair
	for i, r := range readings {
		for _, s := range r.strata {
			if s.pair == (hostPair{}) {
				continue
			}
			if ofPair[s.pair] == nil {
				ofPair[s.pair], pairs = make([]reading, len(readings)), append(pairs, s.pair)
				ofPair[s.pair][0] = reading{size: r.size, typical: r.typical}
			}
			strata := append(ofPair[s.pair][i].strata, s)
			ofPair[s.pair][i] = reading{size: r.size, strata: strata, rounding: r.rounding, typical: r.typical}
		}
	}
	for _, pair := range pairs {
		if byPair[pair] == nil {
			byPair[pair] = &trial{curve: t.curve, aspect: t.aspect, interleaved: t.interleaved, pair: pair, whole: t}
			t.pairs = append(t.pairs, byPair[pair])
		}
		byPair[pair].cells = append(byPair[pair].cells, t.newCell(ofPair[pair], limits))
	}
}

func (t *trial) newCell(readings []reading, limits Limits) cell {
	c := cell{size: readings[0].size, contrasts: make([]*contrast, len(readings))}
	var usable []int
	for i, r := range readings {
		c.contrasts[i] = contrastOf(r.strata, r.rounding)
		if c.contrasts[i] != nil {
			c.contrasts[i].old = r.old
			usable = append(usable, i)
		}
	}
	c.single = len(usable) > 0 && len(usable) < leastHistory && c.contrasts[usable[0]].single()
	if c.single {
		usable = usable[:1]
	}
	for n, i := range usable {
		for _, s := range readings[i].strata {
			c.before = append(c.before, s.before...)
			if n == 0 {
				c.after, c.typical = append(c.after, s.after...), readings[i].typical && t.aspect == figures
			}
		}
	}
	if len(usable) == 0 {
		c.before, c.after = readings[0].before, readings[0].after
	} else {
		c.strata = readings[usable[0]].strata
	}
	c.proof, c.limit = t.limitsOf(&c, limits)
	return c
}

// limitsOf returns the change that must be proven, and the one that must be ruled out.
func (t *trial) limitsOf(c *cell, limits Limits) (proof, limit float64) {
	limit = limits.ThresholdOf(t.curve.Probe)
	if c.single {
		limit = max(limit, limits.Tolerance)
	}
	wide := max(limit, limits.TailThreshold)
	switch {
	case t.aspect == figures:
		return limit, limit
	case t.aspect == stalls && count(slices.Concat(c.before, c.after), undisturbed) == len(c.before)+len(c.after):
		return limit, wide // these stalls are the path's own
	}
	return wide, wide
}
