package health

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// scope is what a suspect is.
type scope int

const (
	onePort    scope = iota
	onePair          // the path between two ports
	everywhere       // no path of the network is sound
)

// suspect is the simplest cause of some bad paths.
type suspect struct {
	net     *network
	symptom *symptom
	scope   scope
	// port and roles are set for the scope onePort. peers counts those that it met in these roles.
	port  matrix.ID
	roles []matrix.Role
	peers int
	paths []matrix.Path
	// health is that of its best path.
	health float64
	// survey is the one that found it, or nil.
	survey *survey
	trial
}

func (s *suspect) readings() []matrix.Reading { return slices.Concat(s.paths...) }

func (s *suspect) ports() []matrix.ID {
	if s.scope == onePort {
		return []matrix.ID{s.port}
	}
	var ports []matrix.ID
	for _, p := range s.paths {
		ports = append(ports, p.Ends().From, p.Ends().To)
	}
	return distinct(ports)
}

// limit returns the health from which a retest clears the suspect.
func (s *suspect) limit() float64 {
	if s.scope == onePair {
		return s.net.pairLimit(s.symptom)
	}
	return s.net.portLimit(s.symptom)
}

func distinct(ports []matrix.ID) []matrix.ID {
	return slices.Compact(slices.Sorted(slices.Values(ports)))
}

func peersOf(port matrix.ID, paths []matrix.Path) []matrix.ID {
	peers := make([]matrix.ID, len(paths))
	for i, p := range paths {
		peers[i] = p.Ends().Peer(port)
	}
	return distinct(peers)
}

// suspects explains the bad paths: by the whole network, else by ports, else each by itself. The worst come first.
func (s *survey) suspects() []*suspect {
	if len(s.bad) == 0 {
		return nil
	}
	if s.isEverywhere() {
		return []*suspect{s.claim(everywhere, s.bad)}
	}
	found := s.suspectPorts()
	s.countOwnBad()
	found = append(found, s.suspectPairs()...)
	slices.SortStableFunc(found, func(a, b *suspect) int { return cmp.Compare(a.health, b.health) })
	return found
}

// isEverywhere reports whether the whole network has the symptom. Beside known-good hosts that may be only
// a bad batch of new ones, unless the good ones have it among themselves.
func (s *survey) isEverywhere() bool {
	if s.sound > 0 {
		return false
	}
	if len(s.net.Scan.Against) == 0 {
		return len(s.net.Ports) > 2 || s.symptom == &underFloor
	}
	return slices.ContainsFunc(s.bad, func(p matrix.Path) bool {
		return s.net.Ports[p.Ends().From].Trusted && s.net.Ports[p.Ends().To].Trusted
	})
}

func (s *survey) isUnclaimed(p matrix.Path) bool {
	_, unclaimed := s.unclaimed[p.Ends()]
	return unclaimed
}

// claim makes a suspect of those paths that are still unexplained.
func (s *survey) claim(scope scope, paths []matrix.Path) *suspect {
	found := &suspect{net: s.net, symptom: s.symptom, scope: scope, survey: s}
	for _, p := range paths {
		if health, unclaimed := s.unclaimed[p.Ends()]; unclaimed {
			found.paths, found.health = append(found.paths, p), max(found.health, health)
			delete(s.unclaimed, p.Ends())
		}
	}
	return found
}

// candidates returns the ports that have enough bad paths to be suspects, those that explain most first.
func (s *survey) candidates() []suspect {
	var all []suspect
	for port := range matrix.ID(len(s.net.Ports)) {
		var own []suspect
		for _, role := range matrix.Roles {
			side := s.side(port, role)
			if !side.cleared && len(side.bad) > 0 && float64(len(side.bad)) >= s.symptom.share*float64(side.known()) {
				own = append(own, suspect{port: port, roles: []matrix.Role{role}, paths: side.bad, peers: side.known()})
			}
		}
		if len(own) == 2 && !s.symptom.oneWay {
			paths, peers := slices.Concat(own[0].paths, own[1].paths), max(own[0].peers, own[1].peers)
			own = []suspect{{port: port, roles: matrix.Roles[:], paths: paths, peers: peers}}
		}
		all = append(all, own...)
	}
	trust := func(c suspect) float64 { return passes(s.net.Ports[c.port].Trusted) }
	slices.SortStableFunc(all, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(trust(a), trust(b)), cmp.Compare(len(b.paths), len(a.paths)))
	})
	return all
}

// suspectPorts makes a suspect of a port that has two bad paths that nobody else explains, or one to a host that
// is known to be good.
func (s *survey) suspectPorts() []*suspect {
	var found []*suspect
	for _, c := range s.candidates() {
		unclaimed := slices.DeleteFunc(slices.Clone(c.paths), func(p matrix.Path) bool { return !s.isUnclaimed(p) })
		peers := peersOf(c.port, unclaimed)
		besideGood := len(peers) == 1 && s.net.Ports[peers[0]].Trusted && !s.net.Ports[c.port].Trusted
		if len(peers) < 2 && !besideGood {
			continue
		}
		accused := s.claim(onePort, unclaimed)
		accused.port, accused.roles, accused.peers, accused.paths = c.port, c.roles, c.peers, c.paths
		s.net.accuse(c.port, c.roles...)
		found = append(found, accused)
		for _, p := range c.paths {
			if !s.symptom.oneWay { // replies share the fault
				delete(s.unclaimed, p.Ends().Reversed())
			}
		}
	}
	return found
}

// suspectPairs makes a suspect of each bad path that is left, with its way back if that is bad too.
func (s *survey) suspectPairs() []*suspect {
	if s.symptom.sharesLinks {
		s.findCongested()
	}
	isBad := func(p matrix.Path) bool {
		return len(p) > 0 && s.isUnclaimed(p) && s.unclaimed[p.Ends()] < s.net.pairLimit(s.symptom)
	}
	isExcused := func(p matrix.Path) bool {
		return !slices.ContainsFunc(p, func(r matrix.Reading) bool { return r.IsRetest() || !s.inTraffic(r) })
	}
	var found []*suspect
	for _, p := range s.bad {
		switch back := s.net.Path(p.Ends().Reversed()); {
		case !isBad(p):
		case isExcused(p):
			s.excused = append(s.excused, p)
		case isBad(back) && !isExcused(back):
			found = append(found, s.claim(onePair, []matrix.Path{p, back}))
		default:
			found = append(found, s.claim(onePair, []matrix.Path{p}))
		}
	}
	slices.SortStableFunc(s.excused, func(a, b matrix.Path) int {
		return cmp.Compare(s.unclaimed[a.Ends()], s.unclaimed[b.Ends()])
	})
	return found
}
