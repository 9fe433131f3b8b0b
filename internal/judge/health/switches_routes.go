package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// InfiniBand routes by destination, so a bad cable between switches spoils the same pairs every time, and often all
// that one host receives. This file follows the routes of those pairs to the cable that they share.

func mayBeACable(s *suspect) bool {
	return s.scope != everywhere && (s.symptom == &slow || s.symptom == &lossy || s.symptom == &underFloor)
}

// cableBlame is a fault that a subnet showed by itself, and its place among the blames.
type cableBlame struct {
	place int
	cabling.Fault
}

type cableBlames map[*cabling.Cable]cableBlame

// routes is the cables between switches that each path of a network crosses.
type routes struct {
	net    *network
	known  cableBlames
	ofPath map[matrix.Ends][]*cabling.End
	// bestMbit is the most that any path carried over each cable, one way.
	bestMbit map[*cabling.End]float64
	met      map[*results.Pair]company
}

func (n *network) routes(known cableBlames) routes {
	r := routes{n, known, map[matrix.Ends][]*cabling.End{}, map[*cabling.End]float64{}, n.companyOfSlowStreams()}
	for p := range n.Paths() {
		route := n.trunksOf(p.Ends())
		r.ofPath[p.Ends()] = route
		for _, e := range route {
			r.bestMbit[e] = max(r.bestMbit[e], p.Mbit())
		}
	}
	return r
}

// causes returns the cables that could account for a bad path. For loss, that is one that counted errors, on the way
// there or on that of the acknowledgements. For a low rate, it is one that no path crossed faster, unless it is
// slow by design.
func (r routes) causes(sym *symptom, p matrix.Path) []*cabling.Cable {
	var cables []*cabling.Cable
	route, normal := r.ofPath[p.Ends()], r.net.NormalMbit(p.Ends())
	if sym == &lossy {
		route = slices.Concat(route, r.ofPath[p.Ends().Reversed()])
	}
	for _, e := range route {
		fault, isKnown := r.known[e.Cable]
		isByDesign := !isKnown && e.Cable.Mbit() > 0 && float64(e.Cable.Mbit()) < slowLimit*normal
		holdsBack := r.bestMbit[e] < slowLimit*normal && !isByDesign
		if (sym == &lossy && fault.HasErrors || sym != &lossy && holdsBack) && !slices.Contains(cables, e.Cable) {
			cables = append(cables, e.Cable)
		}
	}
	return cables
}

// lead is a cable, and the bad paths that it could account for.
type lead struct {
	cable    *cabling.Cable
	paths    []matrix.Path
	suspects []*suspect
	// has holds the ends of its paths.
	has map[matrix.Ends]bool
}

// leads returns the cables that the subnet has already shown to be bad, and then those with the most paths.
// A suspect port counts only for a cable that all of its bad paths cross. Otherwise the port is at fault itself.
func (r routes) leads() []*lead {
	var all []*lead
	leadOf := map[*cabling.Cable]*lead{}
	for _, s := range r.net.suspects {
		if !mayBeACable(s) {
			continue
		}
		var cables []*cabling.Cable
		crossing := map[*cabling.Cable][]matrix.Path{}
		for _, p := range s.paths {
			for _, c := range r.causes(s.symptom, p) {
				if crossing[c] == nil {
					cables = append(cables, c)
				}
				crossing[c] = append(crossing[c], p)
			}
		}
		for _, c := range cables {
			if s.scope == onePort && len(crossing[c]) < len(s.paths) {
				continue
			}
			if leadOf[c] == nil {
				leadOf[c] = &lead{cable: c, has: map[matrix.Ends]bool{}}
				all = append(all, leadOf[c])
			}
			leadOf[c].add(s, crossing[c])
		}
	}
	isKnown := func(l *lead) float64 { return passes(r.known[l.cable].Cable != nil) }
	slices.SortStableFunc(all, func(a, b *lead) int {
		return cmp.Or(cmp.Compare(isKnown(b), isKnown(a)), len(b.paths)-len(a.paths))
	})
	return all
}

func (l *lead) add(s *suspect, paths []matrix.Path) {
	l.suspects = append(l.suspects, s)
	for _, p := range paths {
		if !l.has[p.Ends()] {
			l.has[p.Ends()], l.paths = true, append(l.paths, p)
		}
	}
}

// isConfirmed reports whether retests bore a lead out, or enough rounds in which a slow stream had its route alone.
// Among many hosts the latter comes first, since retests that run together meet on the cable.
func (r routes) isConfirmed(l *lead, paths []matrix.Path) bool {
	rounds := map[int]bool{}
	for _, reading := range slices.Concat(paths...) {
		if reading.Mbit > 0 && r.met[reading.Pair] == hadRouteAlone {
			rounds[reading.Pair.Round] = true
		}
	}
	return len(rounds) >= mostRetests || slices.ContainsFunc(l.suspects, func(s *suspect) bool { return s.stage == confirmed })
}

// standsAlone reports whether some of a lead's paths are evidence enough, with none from the cable itself: they are
// of several pairs, and no suspect port is on all of them.
func (r routes) standsAlone(l *lead, paths []matrix.Path) bool {
	n := r.net
	onAll := func(port matrix.ID) bool {
		return !slices.ContainsFunc(paths, func(p matrix.Path) bool { return !p.Ends().Has(port) })
	}
	from, to := paths[0].Ends().From, paths[0].Ends().To
	isOnePort := onAll(from) && n.isAccused(from) || onAll(to) && n.isAccused(to)
	isOnePair := onAll(from) && onAll(to)
	return !isOnePort && !isOnePair && r.isConfirmed(l, paths)
}

// followRoutes puts bad paths down to cables, and drops the suspects that are then explained. It returns the blames
// with the evidence added, and with a new one for each cable that only the routes point to.
func (n *network) followRoutes(blames []blame, known cableBlames) []blame {
	if n.SwitchesFrom != string(cabling.FromSubnet) || !slices.ContainsFunc(n.suspects, mayBeACable) {
		return blames
	}
	r, survey := n.routes(known), n.surveyOf(&slow)
	explained, leads := map[matrix.Ends]bool{}, r.leads()
	for _, l := range leads {
		paths := slices.DeleteFunc(slices.Clone(l.paths), func(p matrix.Path) bool { return explained[p.Ends()] })
		fault, isKnown := known[l.cable]
		if len(paths) == 0 || fault.Severity != results.SeverityFail && !r.standsAlone(l, paths) {
			continue
		}
		if !isKnown {
			fault.place, blames = len(blames), append(blames, blameRoute(leads, paths))
		}
		n.addPaths(&blames[fault.place], l, paths)
		for _, p := range paths {
			explained[p.Ends()] = true
		}
		survey.excused = slices.DeleteFunc(survey.excused, func(p matrix.Path) bool {
			return slices.Contains(r.causes(&slow, p), l.cable)
		})
	}
	isExplained := map[*suspect]bool{}
	for _, l := range leads {
		for _, s := range l.suspects {
			isExplained[s] = !slices.ContainsFunc(s.paths, func(p matrix.Path) bool { return !explained[p.Ends()] })
		}
	}
	n.suspects = slices.DeleteFunc(n.suspects, func(s *suspect) bool { return isExplained[s] })
	return blames
}

// addPaths adds the paths that a cable explains to its blame, which then fails.
func (n *network) addPaths(b *blame, l *lead, paths []matrix.Path) {
	if b.Severity != results.SeverityFail {
		b.Severity, b.Advice = results.SeverityFail, cabling.CableAdvice
	}
	b.Message += fmt.Sprintf(" %s over it did badly, such as %s. They carried %s (others: %s).",
		units.Count(len(paths), "path"), n.direction(paths[0].Ends()), medianMbit(paths),
		units.BitRate(n.NormalMbit(paths[0].Ends())))
	// A port that was suspected for the cable's sake is not at fault, but has not shown that it is sound.
	for _, s := range l.suspects {
		if port := n.endpoints([]matrix.ID{s.port})[0]; s.scope == onePort && !slices.Contains(b.subjects, port) {
			b.effect, b.subjects = leavesOpen, append(b.subjects, port)
		}
	}
	b.Hosts, b.Ports = hostsOf(b.subjects), portNames(b.subjects)
}

// blameRoute names the cable that some paths share. Where they share several, the readings cannot tell which it is.
func blameRoute(leads []*lead, paths []matrix.Path) blame {
	b := blame{Finding: results.Finding{Severity: results.SeverityFail, Code: BadLink, Advice: cabling.CableAdvice}}
	var names []string
	for _, l := range leads {
		if !slices.ContainsFunc(paths, func(p matrix.Path) bool { return !l.has[p.Ends()] }) {
			b.Links, names = append(b.Links, l.cable.Link()), append(names, l.cable.String())
		}
	}
	b.Message = fmt.Sprintf("The cable %s is slow: the routes of slow pairs share it, and no pair crossed it at "+
		"full speed.", names[0])
	if len(names) > 1 {
		b.Message = fmt.Sprintf("A cable is slow, and is one of these, which the routes of slow pairs all share: %s.",
			strings.Join(names, "; "))
		b.Advice = "To tell which, run again with hosts on more switches. " + b.Advice
	}
	return b
}
