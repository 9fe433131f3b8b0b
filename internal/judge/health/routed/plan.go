package routed

import (
	"math/rand/v2"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

const (
	// mostRounds is how many rounds are planned before their readings are judged.
	mostRounds = 4
	// Once every link that is known has been seen leastSightings times, and leastTraces have left and entered each
	// leaf, most links have been seen ten times or more. One that is as likely has then hardly been missed.
	leastSightings, leastTraces = 4, 12
	// mostSightings ends the search for a better flow across a link.
	mostSightings = 96
)

// Test is one reading to take.
type Test struct {
	matrix.Ends
	// Flow has the ports to keep. It is nil where new ones are wanted.
	Flow   *results.Flow
	Retest bool
}

// Round is tests that share no port and no link.
type Round struct {
	Tests []Test
	// Thorough asks for more datagrams than a survey sends.
	Thorough bool
}

// Plan is what to do next. It is empty once no reading would help.
type Plan struct {
	// Scouts are ports between which to trace a new flow, without measuring it. That may improve the rounds.
	Scouts []matrix.Ends
	Rounds []Round
}

// Plan returns the next steps.
func (q *Inquiry) Plan() Plan {
	var wants []want
	goals := map[goal]bool{}
	for _, s := range q.surveys {
		for _, w := range s.wants() {
			if w.goal == nil || !goals[*w.goal] {
				wants = append(wants, w)
			}
			if w.goal != nil {
				goals[*w.goal] = true
			}
		}
	}
	// Flows at random wait for the suspects, since they might only find the same fault again.
	isOnTrial := slices.ContainsFunc(wants, func(w want) bool { return w.goal == nil && len(w.choices) > 0 })
	for i := 0; i < len(q.surveys) && !isOnTrial && !q.hasUnnamed; i++ {
		wants = append(wants, q.surveys[i].blindWants()...)
	}
	plan := Plan{Scouts: q.scouts(wants)}
	for len(plan.Rounds) < mostRounds {
		p := &packing{graph: q.graph, goals: goals, ports: map[matrix.ID]bool{}, lanes: map[linkID]bool{}}
		wants = slices.DeleteFunc(wants, p.take)
		if len(p.Tests) == 0 {
			break
		}
		plan.Rounds = append(plan.Rounds, p.Round)
	}
	return plan
}

// packing fills one round.
type packing struct {
	Round
	graph *graph
	// goals holds those that no test has been planned for.
	goals    map[goal]bool
	ports    map[matrix.ID]bool
	lanes    map[linkID]bool
	isClosed bool
}

// take adds the choice that reaches most goals, if any fits. It reports whether the want is done with.
func (p *packing) take(w want) bool {
	if len(w.choices) == 0 || w.goal != nil && !p.goals[*w.goal] {
		return true
	}
	if p.isClosed || w.isAlone && len(p.Tests) > 0 {
		return false
	}
	var best *choice
	for i, c := range w.choices {
		if p.fits(c) && (best == nil || len(p.goalsOf(c)) > len(p.goalsOf(*best))) {
			best = &w.choices[i]
		}
	}
	if best == nil {
		return false
	}
	test := Test{Ends: best.Ends, Retest: w.isRetest}
	if best.flow != nil {
		test.Flow = best.flow.Pair.Flow
	}
	p.Tests, p.Thorough, p.isClosed = append(p.Tests, test), p.Thorough || w.isThorough, w.isAlone
	p.ports[best.From], p.ports[best.To] = true, true
	for _, lane := range p.lanesOf(*best) {
		p.lanes[lane] = true
	}
	for _, reached := range p.goalsOf(*best) {
		delete(p.goals, reached)
	}
	return true
}

func (p *packing) lanesOf(c choice) []linkID {
	if c.flow == nil {
		return p.graph.lanes(nil, c.Ends, trip{})
	}
	return p.graph.lanes(nil, c.Ends, c.flow.trips[stream])
}

func (p *packing) fits(c choice) bool {
	return !p.ports[c.From] && !p.ports[c.To] &&
		!slices.ContainsFunc(p.lanesOf(c), func(lane linkID) bool { return p.lanes[lane] })
}

func (p *packing) goalsOf(c choice) (reached []goal) {
	for k := range kinds {
		for i := 0; c.flow != nil && i < len(c.flow.trips[k].links); i++ {
			if g := (goal{k, c.flow.trips[k].links[i]}); p.goals[g] {
				reached = append(reached, g)
			}
		}
	}
	return reached
}

// scouts returns the flows to trace: to be sure that all links have been seen, and to give wants a better choice.
func (q *Inquiry) scouts(wants []want) []matrix.Ends {
	if !q.isTraceable(stream) && !q.isTraceable(datagrams) {
		return nil
	}
	var links []*link
	var scouts []matrix.Ends
	for _, w := range wants {
		if w.scoutEnds != nil {
			scouts = append(scouts, slices.Repeat([]matrix.Ends{*w.scoutEnds}, enoughFlows/2)...)
		}
		if w.scoutLink != nil && w.scoutLink.sightings < mostSightings {
			links = append(links, w.scoutLink)
		}
	}
	traces := make([][2]int, len(q.leaves))
	for i := range q.links {
		l := &q.links[i]
		if l.sightings < leastSightings {
			links = append(links, l)
		}
		for role, leaf := range l.leaves {
			if leaf != noLeaf {
				traces[leaf][role] += l.sightings
			}
		}
	}
	for leaf, counts := range traces {
		for role, count := range counts {
			if count < leastTraces && len(q.leaves) > 1 {
				unseen := &link{leaves: [2]int{noLeaf, noLeaf}}
				unseen.leaves[role] = leaf
				links = append(links, unseen)
			}
		}
	}
	const perLink, fewest = 4, 16
	count := min(max(perLink*len(links), fewest), max(4*fewest, 2*len(q.m.Ports)))
	for i := 0; i < count && len(links) > 0; i++ {
		turn := len(q.samples) + i
		if e, found := q.endsLike(links[turn%len(links)], turn); found {
			scouts = append(scouts, e)
		}
	}
	return scouts
}

// endsLike returns two working ports whose flows may cross a link. Each turn gives others.
func (q *Inquiry) endsLike(l *link, turn int) (matrix.Ends, bool) {
	const mostDraws = 16
	leaves := l.leaves
	if leaves == [2]int{noLeaf, noLeaf} {
		// Any flow between the same two leaves may cross it, and so may one that keeps only one of them.
		leaves = [2]int{q.leafOf[l.example.From], q.leafOf[l.example.To]}
	}
	random := rand.New(rand.NewPCG(uint64(turn), 0))
	if leaves != l.leaves && random.IntN(2) == 0 {
		leaves[random.IntN(2)] = noLeaf
	}
	for range mostDraws {
		var ports [2]matrix.ID
		for role, leaf := range leaves {
			if leaf == noLeaf {
				leaf = random.IntN(len(q.leaves))
			}
			ports[role] = q.leaves[leaf].ports[random.IntN(len(q.leaves[leaf].ports))]
		}
		e := matrix.Ends{From: ports[0], To: ports[1]}
		if q.leafOf[e.From] != q.leafOf[e.To] && q.isUsable(e) {
			return e, true
		}
	}
	return matrix.Ends{}, false
}
