package routed

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

const (
	// mostTries is how many readings a link may take to pass.
	mostTries = 6
	// witnesses is how many other flows are sent across each link that a confirmed flow may be put down to.
	witnesses = 2
	// blindFlows is how many flows must leave a leaf, and enter it, where their routes cannot be told apart.
	// They miss one bad uplink of four once in 100 times.
	blindFlows = 16
	// mostChoices is how many flows a want offers.
	mostChoices = 24
)

// goal is a link that flows of some kind have yet to show sound.
type goal struct {
	kind kind
	link linkID
}

// choice is two ports, and one of their flows, or nil for a new one.
type choice struct {
	matrix.Ends
	flow *sample
	// cost is 0 for a flow that could do badly for no other reason than the one that is being tested.
	cost int
}

// want is one reading that would settle a doubt, or help to.
type want struct {
	// choices are the ways to take it, the best first. It has none where no known flow will do.
	choices []choice
	// goal is set if any flow across that link would do as well.
	goal *goal
	// scout is set where tracing more flows like those of that link, or between those ports, may give a better choice.
	scoutLink *link
	scoutEnds *matrix.Ends

	isRetest, isAlone, isThorough bool
}

// wants returns what a survey still needs: first for its suspects, and then for links that have not passed.
func (s *survey) wants() []want {
	var wants []want
	hasLead := false
	for _, f := range s.suspects {
		// Flows that no link accounts for are likely to have one cause, and each takes many rounds alone.
		isUnnamed := len(f.candidates) == 0 && f.retests > 0
		if f.stage == open && (!isUnnamed || !hasLead) {
			wants = append(wants, f.trialWants()...)
		}
		hasLead = hasLead || isUnnamed
		if f.good > 0 || f.retests >= namedRetests {
			wants = append(wants, f.witnessWants()...)
		}
	}
	for id := range linkID(len(s.links)) {
		if r := s.records[id]; s.isTraceable(s.kind) && !r.hasPassed() && !r.isExcused && !s.claimed[id] {
			wants = append(wants, s.coverWant(id))
		}
	}
	return wants
}

// trialWants returns a suspect's next control, and its next retest, so that the two take turns.
func (f *suspect) trialWants() []want {
	needed, thorough := f.retestsNeeded(), f.symptom == Lossy
	var wants []want
	control, hasOneRoute := f.controlWant()
	if f.retests > 0 && f.good < needed && !hasOneRoute {
		wants = append(wants, control)
	}
	if f.retests == 0 || (f.good > 0 || hasOneRoute) && (f.retests < needed || !f.wasAlone) {
		wants = append(wants, want{
			choices: []choice{{Ends: f.latest.Ends, flow: f.latest}}, isRetest: true, isThorough: thorough,
			// Streams may share links that no trace shows.
			isAlone: f.retests >= needed-1 || f.retests > 0 && len(f.candidates) == 0,
		})
	}
	return wants
}

// controlWant keeps to a control that has done well. Until there is one, it tries the likeliest of the other flows.
func (f *suspect) controlWant() (w want, hasOneRoute bool) {
	e := f.latest.Ends
	w = want{isThorough: f.symptom == Lossy}
	if i := slices.IndexFunc(f.controls, f.isBetter); i >= 0 {
		w.choices = []choice{{Ends: e, flow: f.controls[i]}}
		return w, false
	}
	others, hasDetour := 0, false
	for _, x := range f.sentBy[e.From] {
		if x.To != e.To || x.trips[f.kind].Route == nil || x.flow(f.kind) == f.latest.flow(f.kind) {
			continue
		}
		others, hasDetour = others+1, hasDetour || f.isDetour(x)
		if f.isDetour(x) && !f.wasPlannedSince(x, f.since) && (!f.isBad(x) || !f.isClear(x)) {
			w.choices = append(w.choices, choice{e, x, f.risk(x, noLink)})
		}
	}
	w.keepBest()
	if len(f.candidates) > 0 && others < enoughFlows && (len(w.choices) == 0 || w.choices[0].cost >= claimedCost) {
		w.scoutEnds = &e
	}
	w.choices = append(w.choices, choice{Ends: e})
	return w, others >= enoughFlows && !hasDetour
}

// witnessWants sends other flows across each candidate, and if it can, across that one alone.
func (f *suspect) witnessWants() []want {
	var wants []want
	for _, id := range f.candidates {
		w, all, apart := want{isThorough: f.symptom == Lossy}, 0, 0
		for _, x := range f.links[id].across[f.kind] {
			switch {
			case x.flow(f.kind) == f.latest.flow(f.kind) || !f.hasAbleEnds(x):
			case x.isPlanned && x.Pair.Round >= f.since:
				all++
				if f.shared(x) == 1 {
					apart++
				}
			case !f.wasPlannedSince(x, f.since):
				w.choices = append(w.choices, choice{x.Ends, x, f.risk(x, id)})
			}
		}
		w.keepBest()
		canBeApart := len(w.choices) > 0 && f.shared(w.choices[0].flow) == 1
		if apart < witnesses && !canBeApart && (len(f.leaves) > 2 || len(f.candidates) == 1) {
			w.scoutLink = &f.links[id]
		}
		if all >= witnesses && (apart >= witnesses || !canBeApart) {
			w.choices = nil
		}
		wants = append(wants, w)
	}
	return wants
}

// coverWant takes a flow across a link that has not passed.
func (s *survey) coverWant(id linkID) want {
	w, hasFit, tries := want{goal: &goal{s.kind, id}}, false, 0
	for _, x := range s.links[id].across[s.kind] {
		if slices.ContainsFunc(x.trips[s.kind].links, s.isClaimed) {
			continue // it would do badly anyway
		}
		if x.isPlanned && !x.Pair.Retest {
			tries++
		}
		isFit := s.isFit(x, id)
		if s.isUsable(x.Ends) && !s.isClear(x) && !s.wasPlannedSince(x, 0) && (isFit || s.records[id].readings == 0) {
			c := choice{x.Ends, x, s.risk(x, id)}
			if !isFit {
				c.cost += unfitCost
			}
			w.choices, hasFit = append(w.choices, c), hasFit || c.cost < claimedCost
		}
	}
	w.keepBest()
	if tries >= mostTries {
		return want{}
	}
	if !hasFit {
		w.scoutLink = &s.links[id]
	}
	return w
}

func (s *survey) wasPlannedSince(x *sample, round int) bool {
	readings := s.planned[x.flow(s.kind)]
	return len(readings) > 0 && readings[len(readings)-1].Pair.Round >= round
}

// The costs of a choice.
const (
	claimedCost = 2
	unfitCost   = 16
)

const noLink linkID = -1

// risk weighs what else than one link could make a flow do badly.
func (s *survey) risk(x *sample, except linkID) (cost int) {
	t := x.trips[s.kind]
	if !t.isWhole && len(s.links) > 0 {
		cost++
	}
	for _, id := range t.links {
		if id != except && s.claimed[id] {
			cost += 2 * claimedCost
		}
	}
	if s.kind == stream && slices.ContainsFunc(x.trips[replies].links, s.isClaimed) {
		cost += claimedCost
	}
	return cost
}

// keepBest drops all choices but some of the cheapest.
func (w *want) keepBest() {
	slices.SortStableFunc(w.choices, func(a, b choice) int { return cmp.Compare(a.cost, b.cost) })
	count := 0
	for count < min(len(w.choices), mostChoices) && w.choices[count].cost == w.choices[0].cost {
		count++
	}
	w.choices = w.choices[:count]
}
