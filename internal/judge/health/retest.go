package health

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

const (
	// enoughPairs confirmed pairs with one symptom show a fault of the network, and retesting more tells nothing new.
	enoughPairs = 4
	// mostProbes is how many retests a port gets with new peers, to vouch for it or to tell it from its path.
	mostProbes = 4
	// mostSamples is how many retests alone a network gets of the pairs that shared links excuse.
	mostSamples = 12
	// mostChoices is how many links a retest offers.
	mostChoices = 16
)

// Retest is one reading that would settle a doubt, or help to.
type Retest struct {
	// Links are the ways to take it, the best first. Any one will do.
	Links []Link
	// MostAtOnce is how many retests may share its round. Zero means any number.
	MostAtOnce int
	// Thorough asks for more packets than a survey sends.
	Thorough bool
	// Controlled asks for a sound pair to be measured in the next round.
	Controlled bool
}

// retestPlan gathers the retests of one network.
type retestPlan struct {
	net     *network
	retests []Retest
	// planned holds the ports that have a retest already, in each role.
	planned map[portRole]bool
}

type portRole struct {
	port matrix.ID
	role matrix.Role
}

// retestsOf returns one more reading for each open question of a network: about ports, and if asked, about paths.
func retestsOf(n *network, pathsToo bool) []Retest {
	plan := &retestPlan{net: n, planned: map[portRole]bool{}}
	for _, s := range n.suspects {
		switch {
		case s.symptom == &corrupt:
			plan.hunt(s)
		case s.stage != open:
		case s.scope == onePort:
			plan.retestPort(s)
		case s.scope == everywhere:
			plan.retestPath(s)
		}
	}
	for _, s := range n.surveys {
		plan.vouch(s)
	}
	if !pathsToo {
		return plan.retests
	}
	for _, s := range n.surveys {
		plan.retestPairs(s)
		plan.sample(s)
	}
	for _, d := range n.doubts {
		if d.stage == open {
			plan.followUp(d)
		}
	}
	return plan.retests
}

func (plan *retestPlan) add(sym *symptom, choices []matrix.Ends, mostAtOnce int) bool {
	retest := Retest{MostAtOnce: mostAtOnce, Thorough: sym.thorough, Controlled: sym.control != nil}
	for _, e := range choices {
		if plan.net.Alive(e) && len(retest.Links) < mostChoices {
			retest.Links = append(retest.Links, plan.net.link(e))
		}
	}
	if len(retest.Links) > 0 {
		plan.retests = append(plan.retests, retest)
	}
	return len(retest.Links) > 0
}

// addPort plans a port's retest with one of some peers, unless it has one, and reports whether it now has.
func (plan *retestPlan) addPort(sym *symptom, at portRole, peers func() []matrix.Ends, mostAtOnce int) bool {
	if !plan.planned[at] {
		plan.planned[at] = plan.add(sym, peers(), mostAtOnce)
	}
	return plan.planned[at]
}

// withPeers returns a port's directions to the peers that pass a test, and keeps only the best kind of them: a
// known-good host, with hardware as fast, in the same group, and that the port has been retested with least.
func (plan *retestPlan) withPeers(at portRole, keep func(peer matrix.ID) bool) []matrix.Ends {
	n := plan.net
	var best []matrix.Ends
	leastCost, start := 0, int(at.port)+len(n.Readings)
	for i := range n.Ports {
		peer := matrix.ID((start + i) % len(n.Ports))
		if peer == at.port || n.Ports[peer].Lost || !keep(peer) {
			continue
		}
		e := at.role.With(at.port, peer)
		slower := n.limits[peer].barMbit < slowLimit*n.limits[at.port].barMbit
		cost := int(100*passes(slower) + 50*passes(!n.Ports[peer].Trusted) + 3*passes(n.layout.Apart(e)))
		for _, r := range n.Path(e) {
			cost += 2 * int(passes(r.IsRetest()))
		}
		if len(best) == 0 || cost < leastCost {
			best, leastCost = nil, cost
		}
		if cost == leastCost {
			best = append(best, e)
		}
		if len(best) >= mostChoices && (leastCost == 0 || leastCost == 50 && len(n.Scan.Against) == 0) {
			break
		}
	}
	return best
}

// partners returns a port's directions to peers that have done well: for a new host, to known-good ones if any will
// do. It prefers those whose path is not known to be bad, since a port with a few bad paths is cleared on another.
func (plan *retestPlan) partners(s *survey, at portRole, onlyNew bool) func() []matrix.Ends {
	return func() []matrix.Ends {
		n, role := plan.net, at.role.Other()
		isKnownGood := func(peer matrix.ID) bool {
			return n.Ports[peer].Trusted && !n.Ports[peer].Lost && !n.accused[role][peer]
		}
		onlyKnownGood := len(n.Scan.Against) > 0 && !n.Ports[at.port].Trusted && len(n.Where(isKnownGood)) > 0
		isPartner := func(peer matrix.ID) bool {
			return (isKnownGood(peer) || !onlyKnownGood && s.isPartner(peer, role)) && !s.skipped[at.role.With(at.port, peer)]
		}
		bad := peersOf(at.port, s.side(at.port, at.role).bad)
		fresh := plan.withPeers(at, func(peer matrix.ID) bool {
			_, isBad := slices.BinarySearch(bad, peer)
			return !isBad && isPartner(peer)
		})
		if len(fresh) > 0 || onlyNew {
			return fresh
		}
		return plan.withPeers(at, isPartner)
	}
}

func (plan *retestPlan) retestPort(s *suspect) {
	n := plan.net
	at := portRole{s.port, s.roles[s.retests%len(s.roles)]}
	isFirst := s.survey.side(at.port, at.role).retests == 0
	if s.symptom == &slow && isFirst && n.isSlowBothWays(s.port) && len(n.Scan.Against) == 0 {
		// Ports behind an uplink that is slower than one of them look slow until they meet each other.
		isFellow := func(peer matrix.ID) bool {
			return n.isSlowBothWays(peer) && len(n.Path(at.role.With(at.port, peer))) == 0
		}
		if plan.addPort(s.symptom, at, func() []matrix.Ends { return plan.withPeers(at, isFellow) }, 0) {
			return
		}
	}
	plan.addPort(s.symptom, at, plan.partners(s.survey, at, false), s.mostAtOnce)
}

func (n *network) isSlowBothWays(port matrix.ID) bool {
	return n.accused[matrix.Sender][port] && n.accused[matrix.Receiver][port]
}

// retestPath takes the suspect's path that has been retested least.
func (plan *retestPlan) retestPath(s *suspect) {
	retests := func(p matrix.Path) int {
		return len(slices.DeleteFunc(slices.Clone(p), func(r matrix.Reading) bool { return !r.IsRetest() }))
	}
	alive := slices.DeleteFunc(slices.Clone(s.paths), func(p matrix.Path) bool { return !plan.net.Alive(p.Ends()) })
	if len(alive) > 0 {
		least := slices.MinFunc(alive, func(a, b matrix.Path) int { return cmp.Compare(retests(a), retests(b)) })
		plan.add(s.symptom, []matrix.Ends{least.Ends()}, s.mostAtOnce)
	}
}

// vouch retests the ports that are no suspects, and yet have no reading that meets what is expected of them.
func (plan *retestPlan) vouch(s *survey) {
	for _, at := range s.unvouched() {
		retests := s.side(at.port, at.role).retests
		if retests >= mostProbes || plan.net.hasFaultEverywhere() {
			continue
		}
		choices := plan.partners(s, at, false)
		if s.sound == 0 { // nothing has been measured that a partner could be known by
			choices = func() []matrix.Ends {
				return plan.withPeers(at, func(peer matrix.ID) bool { return !plan.net.isAccused(peer) })
			}
		}
		if near := plan.unlimitedPartners(s, at); len(near) > 0 {
			choices = func() []matrix.Ends { return near }
		}
		plan.addPort(s.symptom, at, choices, 0)
	}
}

// retestPairs first tries each end of a bad path with another peer, unless it is cleared, and then the path itself.
func (plan *retestPlan) retestPairs(s *survey) {
	var unsettled []*suspect
	settled := 0
	for _, suspect := range plan.net.suspects {
		switch {
		case suspect.survey != s || suspect.scope != onePair:
		case suspect.stage == open:
			unsettled = append(unsettled, suspect)
		default:
			settled++
		}
	}
	if settled >= enoughPairs {
		return
	}
	// Those that are furthest along go first, so that a fault of the network shows before every path is retested.
	slices.SortStableFunc(unsettled, func(a, b *suspect) int { return b.retests - a.retests })
	most := max(enoughPairs, len(plan.net.Ports))
	if len(unsettled) > enoughPairs && unsettled[enoughPairs].retests >= 2 {
		most = enoughPairs
	}
	for _, suspect := range unsettled[:min(len(unsettled), most)] {
		probing := false
		for _, role := range matrix.Roles {
			at := portRole{suspect.paths[0].Ends().End(role), role}
			if side := s.side(at.port, role); !side.cleared && side.retests < mostProbes {
				probing = plan.addPort(s.symptom, at, plan.partners(s, at, true), 0) || probing
			}
		}
		if !probing {
			plan.retestPath(suspect)
		}
	}
}

// sample retests the worst of the excused paths alone, to see that shared links are all that slows them.
func (plan *retestPlan) sample(s *survey) {
	if len(s.excused) == 0 {
		return
	}
	left := mostSamples
	for p := range plan.net.Paths() {
		if s.inTraffic(p[0]) && slices.ContainsFunc(p, matrix.Reading.IsRetest) && p.Last().Pair.AtOnce <= 1 {
			left--
		}
	}
	for _, p := range s.excused[:max(min(left, len(s.excused)), 0)] {
		if plan.add(s.symptom, []matrix.Ends{p.Ends()}, 1) {
			plan.retests[len(plan.retests)-1].Controlled = false
		}
	}
}

// followUp takes more readings of a doubt, alone.
func (plan *retestPlan) followUp(d *doubt) {
	if d.scope == onePair {
		plan.add(d.symptom, []matrix.Ends{d.paths[0].Ends()}, 1)
		return
	}
	at := portRole{d.port, d.roles[0]}
	isPartner := func(peer matrix.ID) bool { return !plan.net.isAccused(peer) }
	if side := plan.net.surveyOf(d.symptom).side(at.port, at.role); side.retests < 3*mostFollowUps {
		plan.addPort(d.symptom, at, func() []matrix.Ends { return plan.withPeers(at, isPartner) }, 1)
	}
}

// hunt tries the ports that had wrong data with other peers, until one of them has had it with several.
func (plan *retestPlan) hunt(s *suspect) {
	const enoughPeers = 3
	n := plan.net
	if s.scope == everywhere || s.scope == onePort && len(peersOf(s.port, s.paths)) >= min(enoughPeers, len(n.Ports)-1) {
		return
	}
	for _, p := range s.paths {
		for _, role := range matrix.Roles {
			at := portRole{p.Ends().End(role), role}
			isOther := func(peer matrix.ID) bool { return !p.Ends().Has(peer) && !n.isAccused(peer) }
			if n.surveys[0].side(at.port, role).retests < mostProbes {
				plan.addPort(s.symptom, at, func() []matrix.Ends { return plan.withPeers(at, isOther) }, 0)
			}
		}
	}
}
