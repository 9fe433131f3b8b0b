package health

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// A fault that comes and goes leaves good readings on every path, so it makes no lasting suspect. This file counts
// the bad readings of each port and path over the whole check, and compares that with everyone else's.

// These are chances that a sound network shows such a count on any of its ports.
const (
	// doubtChance calls for more readings.
	doubtChance = 0.2
	// lastingChance keeps a doubt open, even when no more readings can be had.
	lastingChance = 0.01
	// guiltChance fails the port.
	guiltChance = 1e-4
)

// mostFollowUps is how many readings alone a doubt may take.
const mostFollowUps = 3 * mostRetests

// count is how many of some readings were bad.
type count struct{ bad, all int }

func (c *count) add(bad bool) {
	c.all++
	if bad {
		c.bad++
	}
}

// chance returns the probability of at least so many bad readings, if each is bad with the given probability.
func (c count) chance(p float64) float64 {
	if c.bad == 0 || p >= 1 {
		return 1
	}
	return distuv.Binomial{N: float64(c.all), P: 1 - p}.CDF(float64(c.all - c.bad))
}

// chanceBeside returns the probability of at least so many bad readings, if they are as likely as among the others.
// It allows for how little a few others show of that rate: the distribution is beta-binomial, from Jeffreys's prior.
func (c count) chanceBeside(others count) float64 {
	a, b := float64(others.bad)+0.5, float64(others.all-others.bad)+0.5
	var sum float64
	for bad := c.bad; bad <= c.all; bad++ {
		ways := combin.LogGeneralizedBinomial(float64(c.all), float64(bad))
		sum += math.Exp(ways + mathext.Lbeta(a+float64(bad), b+float64(c.all-bad)) - mathext.Lbeta(a, b))
	}
	return sum
}

func (c count) rate() float64 { return (float64(c.bad) + 0.5) / float64(c.all+1) }

// mark is a reading in a tally.
type mark struct {
	matrix.Reading
	bad bool
}

// tally is one symptom's readings that nothing steady accounts for.
type tally struct {
	survey   *survey
	controls controls
	marks    []mark
	// strays counts the bad readings that are put down to nobody.
	strays count
}

// doubt is a port, or a path, with more than its share of bad readings or of link flaps.
type doubt struct {
	// suspect holds only the bad readings. It has no symptom where the doubt is about flaps.
	suspect
	own, alone, others count
}

// findIntermittent adds a network's doubts. One that is confirmed takes the place of the suspects that it explains.
func findIntermittent(n *network, controls controls) {
	n.doubts = findFlapping(n)
	for _, s := range n.surveys {
		if s.symptom.spellLimit > 0 && len(s.noise)+len(s.bad) > 0 {
			t := newTally(s, controls)
			n.doubts = append(n.doubts, t.doubtPorts()...)
			n.doubts = append(n.doubts, t.doubtPaths()...)
			if t.isUnsteady() {
				n.unsteady = append(n.unsteady, t)
			}
		}
	}
	guilty := make([]bool, len(n.Ports))
	for _, d := range n.doubts {
		for _, port := range d.ports() {
			guilty[port] = guilty[port] || d.stage == confirmed && (d.scope == onePort || d.symptom == nil)
		}
	}
	isGuilty := func(port matrix.ID) bool { return guilty[port] }
	n.suspects = slices.DeleteFunc(n.suspects, func(s *suspect) bool {
		stands := s.stage == confirmed && s.scope == onePort || s.scope == everywhere || s.symptom == &corrupt
		return !stands && slices.ContainsFunc(s.ports(), isGuilty)
	})
	n.doubts = slices.DeleteFunc(n.doubts, func(d *doubt) bool {
		return d.stage != confirmed && slices.ContainsFunc(d.ports(), isGuilty)
	})
}

// findFlapping blames the ports whose links went down far more often than the steadiest port's.
// Where every link went down, the network is at fault.
func findFlapping(n *network) []*doubt {
	const timesUsual = 4
	flaps := make([]int, len(n.Ports))
	for i, port := range n.Ports {
		flaps[i] = port.Flaps
	}
	failsAnyway := make([]bool, len(n.Ports))
	for _, s := range n.suspects {
		if s.scope == onePort && s.stage == confirmed {
			failsAnyway[s.port] = true
		}
	}
	usual := stats.Quantile(flaps, 0)
	var found []*doubt
	for _, port := range n.Where(func(port matrix.ID) bool { return flaps[port] > timesUsual*usual }) {
		if !failsAnyway[port] && !n.Ports[port].Lost {
			n.accuse(port, matrix.Roles[:]...)
			found = append(found, &doubt{suspect: suspect{net: n, port: port, trial: trial{stage: confirmed}}})
		}
	}
	if usual > 0 {
		found = append(found, &doubt{suspect: suspect{net: n, scope: everywhere, trial: trial{stage: confirmed}}})
	}
	return found
}

func (d *doubt) ports() []matrix.ID {
	if d.scope == everywhere {
		return d.net.Where(func(port matrix.ID) bool { return d.net.Ports[port].Flaps > 0 })
	}
	return d.suspect.ports()
}

func newTally(s *survey, controls controls) *tally {
	n, t := s.net, &tally{survey: s, controls: controls}
	steady := explanations{}
	for _, other := range n.suspects {
		if other.stage == confirmed || other.scope == everywhere {
			steady.add(other)
		}
	}
	for p := range n.Paths() {
		e := p.Ends()
		if steady[e] || n.isAccused(e.From) || n.isAccused(e.To) {
			continue
		}
		first, recovered := len(t.marks), false
		for _, r := range p {
			health, known := s.symptom.ofReading(n, r)
			if known && t.admits(r) {
				t.marks = append(t.marks, mark{r, health < s.symptom.spellLimit})
			}
			recovered = recovered || known && health >= s.symptom.spellLimit
		}
		if !recovered { // it has not come and gone, and is a suspect of its own
			t.marks = t.marks[:first]
		}
	}
	return t
}

// admits leaves out the readings that other load may have spoilt.
func (t *tally) admits(r matrix.Reading) bool {
	sym := t.survey.symptom
	if sym.control == nil {
		return true
	}
	if c, followed := t.controls[r.Pair.Round]; followed && sym.control(c) < sym.spellLimit {
		return false
	}
	crowded := sym.sharesLinks && r.Pair.AtOnce > 1 && (!r.IsSurvey() || t.survey.net.routing.IsCrowded(r))
	return !crowded && !t.survey.inTraffic(r) && r.Pair.Purpose != results.PurposeIdle
}

// doubtPorts weighs each port in each role, the least likely first.
func (t *tally) doubtPorts() []*doubt {
	n := t.survey.net
	var total count
	counts := [2][]count{make([]count, len(n.Ports)), make([]count, len(n.Ports))}
	for _, m := range t.marks {
		total.add(m.bad)
		for _, role := range matrix.Roles {
			counts[role][m.End(role)].add(m.bad)
		}
	}
	var candidates []*doubt
	standsOut := make([]bool, len(n.Ports))
	for _, role := range matrix.Roles {
		for port, own := range counts[role] {
			rest := count{total.bad - own.bad, total.all - own.all}
			if len(n.Ports) > 2 && own.bad >= 2 && own.chance(rest.rate()) < 0.05 {
				standsOut[port] = true
				s := suspect{port: matrix.ID(port), roles: []matrix.Role{role}, health: own.chance(total.rate())}
				candidates = append(candidates, &doubt{suspect: s})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *doubt) int { return cmp.Compare(a.health, b.health) })

	// Everyone else is the ports that do not stand out, so that one bad port does not hide another.
	var others count
	marksOf := map[matrix.ID][]mark{}
	for _, m := range t.marks {
		if !standsOut[m.From] && !standsOut[m.To] {
			others.add(m.bad)
		}
		for _, port := range [2]matrix.ID{m.From, m.To} {
			if standsOut[port] {
				marksOf[port] = append(marksOf[port], m)
			}
		}
	}
	var found []*doubt
	for _, d := range candidates {
		own := slices.DeleteFunc(slices.Clone(marksOf[d.port]), func(m mark) bool {
			return m.End(d.roles[0]) != d.port || n.isAccused(m.From) || n.isAccused(m.To)
		})
		if t.weigh(d, own, others, 2*len(n.Ports)) {
			n.accuse(d.port, matrix.Roles[:]...)
			found = append(found, d)
		}
	}
	t.marks = slices.DeleteFunc(t.marks, func(m mark) bool { return n.isAccused(m.From) || n.isAccused(m.To) })
	return found
}

// doubtPaths weighs each path whose ports are not in doubt.
func (t *tally) doubtPaths() []*doubt {
	var total count
	var paths [][]mark
	for i, m := range t.marks {
		total.add(m.bad)
		if i == 0 || m.Ends != t.marks[i-1].Ends {
			paths = append(paths, t.marks[i:i])
		}
		last := &paths[len(paths)-1]
		*last = (*last)[:len(*last)+1]
	}
	var found []*doubt
	t.strays = total
	for _, marks := range paths {
		var own count
		for _, m := range marks {
			own.add(m.bad)
		}
		// A handful of other readings cannot show that noise is rare.
		d, others := &doubt{suspect: suspect{scope: onePair}}, count{total.bad - own.bad, total.all - own.all}
		if own.bad >= leastRetests && others.all >= mostRetests && t.weigh(d, marks, others, len(paths)) {
			found = append(found, d)
			t.strays = count{t.strays.bad - own.bad, t.strays.all - own.all}
		}
	}
	return found
}

// weigh completes a doubt from its readings, and reports whether it stands. It is one of so many subjects.
func (t *tally) weigh(d *doubt, marks []mark, others count, subjects int) bool {
	d.net, d.symptom, d.others = t.survey.net, t.survey.symptom, others
	withPeer, mostWithOne := map[matrix.Ends]int{}, 0
	for _, m := range marks {
		d.own.add(m.bad)
		if m.Pair.AtOnce <= 1 {
			d.alone.add(m.bad)
		}
		d.retests += int(passes(m.IsRetest() && m.Pair.AtOnce <= 1))
		if m.bad {
			d.paths = append(d.paths, matrix.Path{m.Reading})
			withPeer[m.Ends]++
			mostWithOne = max(mostWithOne, withPeer[m.Ends])
		}
	}
	withOthers := d.own.bad - mostWithOne
	if d.scope == onePort && 4*withOthers < d.own.bad || d.own.bad < 2 {
		return false // a bad path, and not a bad port
	}
	chance := float64(subjects) * d.own.chance(others.rate())
	cautious := float64(subjects) * d.own.chanceBeside(others)
	// Where streams beside a port can cause the symptom, it must also show alone.
	showsAlone := !d.symptom.sharesLinks || d.alone.chanceBeside(others) < 0.01
	isSpread := d.scope == onePair || withOthers >= 2
	switch {
	case cautious < guiltChance && showsAlone && isSpread:
		d.stage = confirmed
	case d.retests >= mostFollowUps || d.retests >= mostRetests && d.alone.bad == 0:
		d.stage = givenUp
		const many = 100
		isUnheardOf := d.alone.bad > 0 && others.bad == 0 && others.all >= many
		return chance < lastingChance || isUnheardOf
	}
	return chance < doubtChance
}

// isUnsteady reports whether bad readings are too common, all over the network, for any port to pass.
// Some slow readings in a crowd are to be expected, so a symptom that load can cause must show in retests too.
func (t *tally) isUnsteady() bool {
	if t.survey.symptom.control == nil {
		return t.strays.bad >= leastRetests && t.strays.rate() > 0.02
	}
	var retests count
	for _, m := range t.marks {
		if m.Pair.Retest {
			retests.add(m.bad)
		}
	}
	return retests.bad >= 2*leastRetests && retests.rate() > 0.25 ||
		retests.bad >= leastRetests && t.strays.rate() > 0.2
}
