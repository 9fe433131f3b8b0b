package health

import (
	"cmp"
	"slices"
)

// survey is the state of every path for one symptom.
type survey struct {
	*matrix
	symptom *symptom
	// bad holds the health of each bad path that no suspect has claimed yet.
	bad   map[*path]float64
	sound []*path
	// noise is the health of every reading of the sound paths, in rising order.
	noise []float64
	// sides holds each host's record as a sender and as a receiver.
	sides [2][]side
}

type side struct {
	bad   []*path
	known int
	// cleared is set by a reading that no host with the fault could have given.
	cleared bool
}

func (m *matrix) survey(sym *symptom, explained map[ends]bool) *survey {
	s := &survey{matrix: m, symptom: sym, bad: map[*path]float64{}}
	s.sides = [2][]side{make([]side, len(m.hosts)), make([]side, len(m.hosts))}
	for _, p := range m.paths {
		health, known := sym.of(m, p)
		if !known || explained[p.ends] {
			continue
		}
		bad := health < sym.hostLimit
		if bad {
			s.bad[p] = health
		} else {
			s.sound = append(s.sound, p)
		}
		clears := !bad && (sym.graded && health >= (1+sym.hostLimit)/2 ||
			slices.ContainsFunc(p.readings, func(r reading) bool { return r.Retest }))
		for _, r := range []role{sender, receiver} {
			side := &s.sides[r][p.end(r)]
			side.known++
			side.cleared = side.cleared || clears
			if bad {
				side.bad = append(side.bad, p)
			}
		}
	}
	if sym.sudden {
		s.forgetStale()
	}
	return s
}

// forgetStale stops a path from vouching for a host that has only failed since.
func (s *survey) forgetStale() {
	for _, p := range s.sound {
		for _, r := range []role{sender, receiver} {
			side := &s.sides[r][p.end(r)]
			if len(side.bad) > 0 && p.last().Round < side.bad[0].last().Round {
				side.known--
			}
		}
	}
}

// suspects explains the bad paths: by the whole network, else by hosts, else each by itself.
func (s *survey) suspects() []*suspect {
	if len(s.bad) == 0 {
		return nil
	}
	for _, p := range s.sound {
		s.noise = append(s.noise, s.symptom.healths(s.matrix, p.readings)...)
	}
	slices.Sort(s.noise)
	var found []*suspect
	if s.wholeNetwork() {
		found = []*suspect{s.claim(everywhere, s.paths)}
	}
	found = append(found, s.suspectHosts()...)
	for _, p := range s.paths {
		if health, bad := s.bad[p]; bad && health < s.symptom.pairLimit {
			paths := []*path{p}
			if back := s.pathOf[p.reversed()]; back != nil && s.bad[back] < s.symptom.pairLimit {
				paths = append(paths, back)
			}
			found = append(found, s.claim(onePair, paths))
		}
	}
	slices.SortStableFunc(found, func(a, b *suspect) int { return cmp.Compare(a.health, b.health) })
	return found
}

// wholeNetwork reports whether the symptom is everywhere. Beside known-good hosts that may be only
// a bad batch of new ones, unless the good ones have it among themselves.
func (s *survey) wholeNetwork() bool {
	if len(s.sound) > 0 {
		return false
	}
	if len(s.scan.Against) == 0 {
		return len(s.hosts) > 2 || s.symptom == &underMinimum
	}
	return slices.ContainsFunc(s.paths, func(p *path) bool {
		_, bad := s.bad[p]
		return bad && s.trusted[p.from] && s.trusted[p.to]
	})
}

// claim makes a suspect of those paths that are still unexplained.
func (s *survey) claim(r role, paths []*path) *suspect {
	found := &suspect{symptom: s.symptom, role: r, among: s}
	for _, p := range paths {
		if health, bad := s.bad[p]; bad {
			found.paths, found.health = append(found.paths, p), max(found.health, health)
			delete(s.bad, p)
		}
	}
	return found
}

// suspectHosts lets the hosts that explain most claim their paths first. A host is a suspect only
// with two bad paths that nobody else explains, or one to a host that is known to be good.
func (s *survey) suspectHosts() []*suspect {
	var candidates []*suspect
	for h := range s.hosts {
		var own []*suspect
		for _, r := range []role{sender, receiver} {
			side := s.sides[r][h]
			if !side.cleared && len(side.bad) > 0 && float64(len(side.bad)) >= s.symptom.share*float64(side.known) {
				own = append(own, &suspect{role: r, host: h, paths: side.bad, of: side.known})
			}
		}
		if len(own) == 2 && !s.symptom.oneWay {
			own = []*suspect{{role: bothWays, host: h, paths: slices.Concat(own[0].paths, own[1].paths), of: max(own[0].of, own[1].of)}}
		}
		candidates = append(candidates, own...)
	}
	slices.SortStableFunc(candidates, func(a, b *suspect) int {
		return cmp.Or(cmp.Compare(passes(s.trusted[a.host]), passes(s.trusted[b.host])), cmp.Compare(len(b.paths), len(a.paths)))
	})
	var found []*suspect
	for _, c := range candidates {
		unexplained := slices.DeleteFunc(slices.Clone(c.paths), func(p *path) bool { _, bad := s.bad[p]; return !bad })
		peers := peersOf(c.host, unexplained)
		if len(peers) >= 2 || len(peers) == 1 && s.trusted[peers[0]] && !s.trusted[c.host] {
			host := s.claim(c.role, unexplained)
			host.host, host.of, host.paths = c.host, c.of, c.paths
			found = append(found, host)
			for _, p := range c.paths {
				if !s.symptom.oneWay { // replies share the fault
					delete(s.bad, s.pathOf[p.reversed()])
				}
			}
		}
	}
	return found
}

func peersOf(host int, paths []*path) []int {
	peers := make([]int, len(paths))
	for i, p := range paths {
		peers[i] = p.from + p.to - host
	}
	return distinct(peers)
}
