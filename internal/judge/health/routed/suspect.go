package routed

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A flow is confirmed as bad by so many bad retests, and as many good controls. It takes more where no link is
	// there to be tested with other flows.
	namedRetests, unnamedRetests, mostRetests = 3, 5, 8
	// mostControls ends a trial that has come to nothing.
	mostControls = 12
	// enoughFlows between two ports, all on the same links, show that they have no other route.
	enoughFlows = 12
	// mostDismissed ends the search among flows whose links have all passed. Their trouble is then in the hosts.
	mostDismissed = 4
)

// stage is where a suspect's retests stand.
type stage int

const (
	open stage = iota
	confirmed
	cleared   // the same ports did well
	noBetter  // no other flow between its hosts did well
	dismissed // other flows between its hosts come and go too
)

// suspect is a flow that did badly between ports that can do better.
type suspect struct {
	*survey
	// readings are those of the flow, from its first bad one. latest has its route as it is best known.
	readings []*sample
	latest   *sample
	// best is the best score of its readings.
	best float64
	// candidates are the links of its route that no clearly better flow has crossed since it turned bad.
	candidates []linkID

	stage stage
	// retests counts its retests. since is the round of the first, and wasAlone is set if one had a round to itself.
	retests, since int
	wasAlone       bool
	// controls are the readings of the other flows between its ports since then. good counts those that did well.
	controls []*sample
	good     int
}

func newSuspect(s *survey, bad *sample) *suspect {
	f, id := &suspect{survey: s}, bad.flow(s.kind)
	var others []*sample
	for _, x := range s.sentBy[bad.From] {
		score, isKnown := s.score(x)
		switch {
		case x.To != bad.To || x.trips[s.kind].Route == nil:
		case x.flow(s.kind) != id:
			others = append(others, x)
		case !isKnown && x.isPlanned && x.Pair.Retest:
			f.stage = dismissed // it can no longer be measured
		case !isKnown, len(f.readings) == 0 && !s.isBad(x):
		case !s.isBad(x):
			f.stage = cleared
		default:
			f.add(x, score)
		}
	}
	if f.stage != open {
		return f
	}
	if route := f.latest.trips[s.kind]; route.isWhole {
		f.candidates = slices.DeleteFunc(slices.Clone(route.links), f.isCleared)
	}
	f.weigh(others)
	return f
}

func (f *suspect) add(x *sample, score float64) {
	f.readings, f.latest, f.best = append(f.readings, x), x, max(f.best, score)
	if x.isPlanned && x.Pair.Retest {
		f.retests++
		f.since, f.wasAlone = cmp.Or(f.since, x.Pair.Round), f.wasAlone || x.Pair.AtOnce <= 1
	}
}

// isBetter reports whether a reading did clearly better than the suspect ever has.
func (f *suspect) isBetter(x *sample) bool {
	score, isKnown := f.score(x)
	return isKnown && betterShare*score > f.best
}

// isCleared reports whether a flow has crossed a link, since the suspect turned bad, in a way that it could not have
// if the fault were there.
func (f *suspect) isCleared(id linkID) bool {
	isRecent := func(x *sample) bool { return x.Pair.Round >= f.readings[0].Pair.Round }
	across := f.links[id].across[f.kind]
	if f.symptom != Lossy {
		return slices.ContainsFunc(across, func(x *sample) bool { return isRecent(x) && f.isBetter(x) })
	}
	// Slight loss spares some readings, so the longest with no loss must be longer than chance allows among its like.
	const mostChance = 0.02
	longest, alike := 0, 0
	for _, x := range across {
		if d := x.Pair.Datagrams; d != nil && d.Lost == 0 && isRecent(x) {
			longest = max(longest, d.Sent)
		}
	}
	for _, x := range across {
		if d := x.Pair.Datagrams; d != nil && d.Sent >= longest && isRecent(x) {
			alike++
		}
	}
	sent, lost := countDatagrams(f.readings)
	return longest > 0 && float64(alike)*math.Exp(-float64(longest)*float64(lost)/float64(sent)) < mostChance
}

func countDatagrams(samples []*sample) (sent, lost int) {
	for _, x := range samples {
		if d := x.Pair.Datagrams; d != nil {
			sent, lost = sent+d.Sent, lost+d.Lost
		}
	}
	return sent, lost
}

// shared counts the candidates that another flow crosses.
func (f *suspect) shared(x *sample) (count int) {
	for _, id := range x.trips[f.kind].links {
		if slices.Contains(f.candidates, id) {
			count++
		}
	}
	return count
}

// isDetour reports whether another flow avoids some of the candidates, or may.
func (f *suspect) isDetour(x *sample) bool {
	return len(f.candidates) == 0 || f.shared(x) < len(f.candidates)
}

// retestsNeeded is more than usual where chance would too often give that many bad readings in a row.
// A named link has the other flows across it as further evidence.
func (f *suspect) retestsNeeded() int {
	needed, mostChance := namedRetests, 1e-2
	if len(f.candidates) == 0 {
		needed, mostChance = unnamedRetests, 1e-4
	}
	for needed < mostRetests && math.Pow(f.noise, float64(needed)) > mostChance {
		needed++
	}
	return needed
}

// measureNoise returns how often a planned reading was bad, of the flows that have done well in one.
func (s *survey) measureNoise() float64 {
	bad, all := 0, 0
	for id, readings := range s.planned {
		own := 0
		for _, x := range readings {
			if s.isBad(x) {
				own++
			}
		}
		if id.kind == s.kind && own < len(readings) {
			bad, all = bad+own, all+len(readings)
		}
	}
	return float64(bad) / float64(all+1)
}

// weigh sets the stage from the other flows between the suspect's ports.
func (f *suspect) weigh(others []*sample) {
	const mostFailed, mostRelapses = 4, 1
	failed, relapses, didWell := 0, 0, map[flowID]bool{}
	for _, x := range others {
		if f.retests == 0 || x.Pair.Round < f.since || !x.isPlanned {
			continue
		}
		f.controls = append(f.controls, x)
		switch {
		case f.isBetter(x):
			f.good++
			didWell[x.flow(f.kind)] = true
		case didWell[x.flow(f.kind)]:
			relapses++
		case len(f.candidates) > 0 && f.shared(x) == 0 && x.trips[f.kind].isWhole:
			failed += 2 // it is known to have taken another route
		case f.isDetour(x):
			failed++
		}
	}
	isRetested := f.retests >= f.retestsNeeded() && f.wasAlone
	hasOneRoute := len(others) >= enoughFlows && !slices.ContainsFunc(others, f.isDetour)
	switch {
	case relapses > mostRelapses:
		f.stage = dismissed
	case isRetested && f.good >= f.retestsNeeded():
		f.stage = confirmed
	case f.good == 0 && hasOneRoute && f.isSharedByOthers():
		if isRetested {
			f.stage = confirmed
		}
	case f.good == 0 && f.retests > 0 && (hasOneRoute || failed >= mostFailed):
		f.stage = noBetter
	case len(f.controls) >= mostControls:
		f.stage = dismissed
	}
}

// isSharedByOthers stands in for a control where there is no other route: two other hosts, which do well elsewhere,
// have the symptom on a candidate too. It is false for Slow, since a single uplink may be slow by design.
func (f *suspect) isSharedByOthers() bool {
	return f.symptom != Slow && slices.ContainsFunc(f.candidates, func(id linkID) bool {
		return slices.ContainsFunc(f.links[id].across[f.kind], func(x *sample) bool {
			return x.From != f.latest.From && x.To != f.latest.To && f.isBad(x) && f.hasAbleEnds(x)
		})
	})
}
