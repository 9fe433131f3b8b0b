package health

import (
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// survey is the state of every path of a network for one symptom.
type survey struct {
	net     *network
	symptom *symptom
	// bad lists the bad paths. unclaimed holds the health of those that no suspect has claimed yet.
	bad       []matrix.Path
	unclaimed map[matrix.Ends]float64
	sound     int
	// skipped holds the paths on which a retest could tell nothing: an earlier symptom explains them, or slower
	// hardware on the way holds one end back.
	skipped map[matrix.Ends]bool
	// noise is the health of the sound paths' bad readings, in rising order, out of so many readings.
	noise    []float64
	readings int
	// sides holds each port's record as a sender and as a receiver.
	sides [2][]side
	// congested holds the rounds in which so many streams were slow that they must have shared links.
	congested map[int]bool
	// excused are the bad paths that were measured only beside streams that explain it, the worst first.
	excused []matrix.Path
}

// side is a port's record in one role.
type side struct {
	bad []matrix.Path
	// good counts the paths that met what is expected of this port, and stale those that did so only before `since`.
	good, stale int
	// ownBad counts the bad paths that no other port accounts for.
	ownBad int
	// cleared is set by a reading that no port with the fault could have given.
	cleared bool
	// since is the round in which the newest of its paths turned bad, where older readings prove nothing.
	since int
	// retests counts those made from then on.
	retests int
}

func (s side) known() int { return s.good + len(s.bad) }

// doesWell reports whether the port did well with most peers, or beyond doubt with one.
func (s side) doesWell() bool { return s.cleared || s.good+s.stale >= max(s.ownBad, 1) }

func newSurvey(n *network, sym *symptom, explained explanations) *survey {
	s := &survey{net: n, symptom: sym, unclaimed: map[matrix.Ends]float64{}, skipped: maps.Clone(explained)}
	s.sides = [2][]side{make([]side, len(n.Ports)), make([]side, len(n.Ports))}
	limit := n.portLimit(sym)
	for p := range n.Paths() {
		if _, health, known := sym.decisive(n, p); known && health < limit && !explained[p.Ends()] {
			s.addBad(p, health)
		}
	}
	for p := range n.Paths() {
		if best, health, known := sym.decisive(n, p); known && health >= limit && !explained[p.Ends()] {
			s.addSound(p, best)
		}
	}
	slices.Sort(s.noise)
	for _, r := range n.Readings {
		for _, role := range matrix.Roles {
			if side := s.side(r.End(role), role); r.IsRetest() && r.Pair.Round >= side.since {
				side.retests++
			}
		}
	}
	return s
}

func (s *survey) side(port matrix.ID, role matrix.Role) *side { return &s.sides[role][port] }

// isBad reports whether a reading has the symptom.
func (s *survey) isBad(r matrix.Reading) bool {
	health, known := s.symptom.ofReading(s.net, r)
	return known && health < s.net.portLimit(s.symptom)
}

func (s *survey) addBad(p matrix.Path, health float64) {
	s.bad = append(s.bad, p)
	s.unclaimed[p.Ends()] = health
	for _, role := range matrix.Roles {
		side := s.side(p.Ends().End(role), role)
		side.bad = append(side.bad, p)
		if s.symptom.latest {
			side.since = max(side.since, s.badSince(p)[0].Pair.Round)
		}
	}
}

// badSince returns a bad path's readings from the last time that it turned bad.
func (s *survey) badSince(p matrix.Path) matrix.Path {
	for i, r := range slices.Backward(p) {
		if _, known := s.symptom.ofReading(s.net, r); known && !s.isBad(r) {
			return p[i+1:]
		}
	}
	return p
}

// addSound credits each end of a path whose decisive reading is up to that end's own hardware.
func (s *survey) addSound(p matrix.Path, best matrix.Reading) {
	s.sound++
	s.readings += len(p)
	for _, r := range p {
		if len(p) > 1 && s.isBad(r) {
			health, _ := s.symptom.ofReading(s.net, r)
			s.noise = append(s.noise, health)
		}
	}
	retested := best.IsRetest() || !s.symptom.latest && slices.ContainsFunc(p, matrix.Reading.IsRetest)
	for _, role := range matrix.Roles {
		side := s.side(best.End(role), role)
		health, known := s.symptom.health(s.net, best, best.End(role))
		if !known {
			continue
		}
		if health < s.net.portLimit(s.symptom) {
			if !s.net.Imported {
				s.skipped[best.Ends] = true
			}
			continue
		}
		if best.Pair.Round < side.since {
			side.stale++
			continue
		}
		side.good++
		side.cleared = side.cleared || retested || s.symptom.clearsFrom > 0 && health >= s.symptom.clearsFrom
	}
}

// countOwnBad is called once ports have been accused.
func (s *survey) countOwnBad() {
	for _, p := range s.bad {
		for _, role := range matrix.Roles {
			if !s.net.accused[role.Other()][p.Ends().End(role.Other())] {
				s.side(p.Ends().End(role), role).ownBad++
			}
		}
	}
}

// isPartner reports whether a port has done well enough in a role for its peer to be judged by their readings.
// Where the symptom sets a port no limit, it need only be accused of nothing.
func (s *survey) isPartner(port matrix.ID, role matrix.Role) bool {
	side := s.side(port, role)
	return !s.net.accused[role][port] && (side.doesWell() || side.known() == 0 && s.symptom == &overCeiling)
}

// findCongested marks the rounds in which over a quarter of the streams were slow, and no port explains it.
// In a small cluster it marks none: there is time to retest every path.
func (s *survey) findCongested() {
	const fewest = 8
	slowIn := map[int]int{}
	for _, r := range s.net.Readings {
		if r.Pair.AtOnce >= fewest && !s.net.accused[matrix.Sender][r.From] && !s.net.accused[matrix.Receiver][r.To] &&
			s.isBad(r) {
			slowIn[r.Pair.Round]++
		}
	}
	s.congested = map[int]bool{}
	for _, r := range s.net.Readings {
		if slow := slowIn[r.Pair.Round]; slow >= fewest && 4*slow > r.Pair.AtOnce && !r.Pair.Retest {
			s.congested[r.Pair.Round] = true
		}
	}
}

// inTraffic reports whether other streams on the same links can account for a bad reading.
func (s *survey) inTraffic(r matrix.Reading) bool {
	if !s.symptom.sharesLinks || r.Pair.AtOnce <= 1 {
		return false
	}
	_, thin := s.net.uplinkLimit(r)
	return thin || s.congested[r.Pair.Round]
}
