package health

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/results"
)

const (
	// Once this many pairs have the same symptom, retesting more tells nothing new.
	enoughPairs = 4
	// Pairs that shared a thin uplink are retested only until a scan has made this many retests.
	excusedRetests = 48
)

// Direction is a sender and a receiver.
type Direction struct{ From, To string }

// Retest is what to measure alone for one suspect: each step in turn, for as long as Bad holds.
type Retest struct {
	Steps []Step
	// ForLoss asks for more datagrams than a survey sends.
	ForLoss bool
	Bad     func(results.Pair) bool
}

// Step is a pair to retest, and if there is one, a sound pair to measure after a bad reading.
type Step struct {
	Direction
	Control *Direction
}

// Retests returns the next wave of retests: of hosts, or once those are decided, of pairs.
// It is empty when nothing is left to decide. Waves grow, so that a scan asks only a few times.
func Retests(r *results.Result, pairsToo bool) []Retest {
	m := newMatrix(r)
	settled, made := map[*symptom]int{}, m.coverage().Retests
	for _, s := range m.suspects {
		settled[s.symptom] += int(passes(s.role == onePair && s.trial.outcome != open))
	}
	var wave []Retest
	add := func(most int, wanted func(*suspect) bool) {
		for _, s := range m.suspects {
			if len(wave) < most && s.trial.outcome == open && wanted(s) {
				if retest := m.retest(s, len(wave)); len(retest.Steps) > 0 {
					wave = append(wave, retest)
				}
			}
		}
	}
	add(len(m.suspects), func(s *suspect) bool { return s.role != onePair })
	if len(wave) == 0 && pairsToo {
		add(max(enoughPairs, made/2), func(s *suspect) bool {
			return settled[s.symptom] < enoughPairs && (made < excusedRetests || s.trial.retests > 0 || !m.excused(s))
		})
	}
	return wave
}

func (m *matrix) direction(e ends) Direction { return Direction{m.hosts[e.from], m.hosts[e.to]} }

func (m *matrix) alive(p *path) bool { return !m.lost[p.from] && !m.lost[p.to] }

// retest plans a suspect's steps. The turn spreads the controls of a wave over the sound pairs.
func (m *matrix) retest(s *suspect, turn int) Retest {
	retest := Retest{ForLoss: s.symptom == &lossy, Bad: func(p results.Pair) bool {
		health, known := s.symptom.health(m, reading{&p, ends{m.index[p.From], m.index[p.To]}})
		return known && health < s.limit()
	}}
	for i, e := range m.retestsOf(s) {
		step := Step{Direction: m.direction(e)}
		for j, sound := 0, s.among.sound; s.graded && j < len(sound) && step.Control == nil; j++ {
			if p := sound[(len(m.readings)+turn*mostRetests+i+j)%len(sound)]; m.alive(p) {
				step.Control = new(m.direction(p.ends))
			}
		}
		retest.Steps = append(retest.Steps, step)
	}
	return retest
}

// retestsOf takes a suspect's paths in turn: first those retested least, to peers in good standing.
func (m *matrix) retestsOf(s *suspect) []ends {
	cost := func(p *path) (n int) {
		for _, r := range p.readings {
			n += int(passes(r.Retest))
		}
		return n + mostRetests*int(passes(s.isHost() && m.suspected[p.from+p.to-s.host]))
	}
	paths := slices.DeleteFunc(slices.Clone(s.paths), func(p *path) bool { return !m.alive(p) })
	if len(paths) == 0 {
		return nil
	}
	slices.SortStableFunc(paths, func(a, b *path) int { return cmp.Compare(cost(a), cost(b)) })
	if s.role == onePair || s.isHost() && s.sudden && s.trial.retests == 0 {
		if other, ok := m.triangulate(s); ok {
			return []ends{paths[0].ends, other}
		}
	}
	steps := make([]ends, max(s.retestsNeeded()-s.trial.retests, 1))
	for i := range steps {
		steps[i] = paths[i%len(paths)].ends
	}
	return steps
}

// triangulate tries a suspect's hosts with other peers, where nothing vouches for them. That tells
// a bad host from a bad path when a scan was short, or a host died during it.
func (m *matrix) triangulate(s *suspect) (ends, bool) {
	for _, r := range []role{sender, receiver} {
		host := s.paths[0].end(r)
		if s.isHost() && host != s.host || s.vouchedFor(host, r) {
			continue
		}
		for _, p := range s.among.sound {
			e := ends{host, p.to}
			if r == receiver {
				e = ends{p.from, host}
			}
			known := m.pathOf[e]
			fresh := known == nil || s.sudden && known.last().Error == "" && !known.last().Retest
			if fresh && e.from != e.to && !m.lost[e.from] && !m.lost[e.to] {
				return e, true
			}
		}
	}
	return ends{}, false
}
