package health

// role is what a suspect is accused as.
type role int

const (
	sender     role = iota
	receiver        // as an index, it follows sender
	bothWays        // a host, in both directions
	onePair         // the path between two hosts
	everywhere      // no path is sound
)

// suspect is the simplest cause of some bad paths.
type suspect struct {
	*symptom
	role role
	// host is set for the first three roles.
	host  int
	paths []*path
	// of is how many paths in this role were measured, bad or not.
	of int
	// health is that of its best path.
	health float64
	// among is the survey that found it. An episode has none.
	among *survey
	trial trial
}

// vouchedFor reports whether a host did well with most peers in a role, or with the only other one.
func (s *suspect) vouchedFor(host int, r role) bool {
	if s.among == nil {
		return false
	}
	side := s.among.sides[r][host]
	return side.known > 0 && 2*len(side.bad) <= side.known
}

func (s *suspect) isHost() bool { return s.role <= bothWays }

func (s *suspect) limit() float64 {
	if s.role == onePair {
		return s.pairLimit
	}
	return s.hostLimit
}

func (s *suspect) readings() []reading {
	var all []reading
	for _, p := range s.paths {
		all = append(all, p.readings...)
	}
	return all
}

func (s *suspect) hosts() []int {
	if s.isHost() {
		return []int{s.host}
	}
	var hosts []int
	for _, p := range s.paths {
		hosts = append(hosts, p.from, p.to)
	}
	return distinct(hosts)
}

func (e ends) end(r role) int {
	if r == sender {
		return e.from
	}
	return e.to
}

func (m *matrix) findSuspects() {
	m.suspected = make([]bool, len(m.hosts))
	explained := map[ends]bool{}
	for _, sym := range symptoms {
		found := m.survey(sym, explained).suspects()
		for _, s := range found {
			s.trial = m.try(s)
			if s.isHost() {
				m.suspected[s.host] = true
			}
			for _, p := range s.paths {
				if sym.explains == nil || sym.explains(p) {
					explained[p.ends] = true
					explained[p.reversed()] = explained[p.reversed()] || !sym.oneWay
				}
			}
		}
		m.suspects = append(m.suspects, found...)
	}
}
