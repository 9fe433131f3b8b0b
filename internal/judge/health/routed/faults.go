package routed

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// Fault is a symptom that is on a route, and in neither of its hosts.
type Fault struct {
	Symptom Symptom
	// IsConfirmed is false if the check ended before the retests did.
	IsConfirmed bool
	// Cables has the cable at fault, or several that no flow could tell apart, or none if it could not be named.
	Cables []Cable
	// Ways says whether the fault was seen from the first end of a single cable to its second, and the other way.
	Ways [2]bool
	// HasSoundWay is set if the other direction of a single cable has passed.
	HasSoundWay bool
	// Router is set if the cable seems to share one with others that have the symptom.
	Router *SharedRouter
	// Groups are the ports of the leaves that an unnamed fault lies between. The second is nil for all other leaves.
	Groups [2][]matrix.ID

	// Bad are the readings that show it, one for each flow. They are out of so many Flows across the cable, or between
	// the groups.
	Bad   []matrix.Reading
	Flows int
	// OthersMbit is what other routes between the same leaves carry.
	OthersMbit float64
	// OthersMTU is the largest packet that they pass. It is set for Narrow, which has no Example.
	OthersMTU int
	// Example is a flow that was bad in so many Retests, and Route its route.
	// Controls counts the times that another flow between its hosts did well meanwhile.
	Example           matrix.Ends
	Route             *results.Route
	Retests, Controls int

	// link is one direction of the last of the cables, and survey is the one that found it.
	link   linkID
	survey *survey
}

// faultList merges the faults that have the same cables and symptom.
type faultList struct {
	faults []Fault
	places map[string]int
}

func (l *faultList) add(f Fault) {
	if place, isKnown := l.places[f.key()]; isKnown {
		l.faults[place].merge(f)
		return
	}
	if l.places == nil {
		l.places = map[string]int{}
	}
	l.places[f.key()], l.faults = len(l.faults), append(l.faults, f)
}

// Faults returns one fault for each cable and symptom, and at most one for each symptom that is not confirmed.
func (q *Inquiry) Faults() []Fault {
	var list faultList
	for f, links := range q.blamed() {
		list.add(f.fault(links))
	}
	faults := list.faults
	q.findShared(faults)
	for _, s := range q.surveys {
		isDoubt := func(f *suspect) bool {
			return f.stage != confirmed && (len(f.candidates) > 0 || !s.hasConfirmedUnnamed())
		}
		if i := slices.IndexFunc(s.suspects, isDoubt); i >= 0 {
			faults = append(faults, s.suspects[i].fault(nil))
		}
	}
	return append(faults, q.narrowFaults()...)
}

func (f *Fault) key() string {
	cables := make([]string, len(f.Cables))
	for i, c := range f.Cables {
		cables[i] = fmt.Sprint(c.Ends)
	}
	slices.Sort(cables)
	return fmt.Sprint(f.Symptom, cables)
}

func (f *Fault) merge(other Fault) {
	if len(f.Cables) > 0 {
		f.Ways = [2]bool{f.Ways[0] || other.Ways[0], f.Ways[1] || other.Ways[1]}
		f.Bad, f.Flows = append(f.Bad, other.Bad...), f.Flows+other.Flows
	}
}

// culprits returns the links of each fault that a confirmed suspect shows. Candidates that were bad without the
// others are each a fault. Otherwise the fault is in one of them.
func (f *suspect) culprits() [][]linkID {
	var singles [][]linkID
	for _, id := range f.candidates {
		alone := 0
		for _, x := range f.links[id].across[f.kind] {
			isOther := func(other linkID) bool { return other != id && f.claimed[other] }
			t := x.trips[f.kind]
			if t.isWhole && f.isBad(x) && f.isClear(x) && f.hasAbleEnds(x) && !slices.ContainsFunc(t.links, isOther) {
				alone++
			}
		}
		if alone >= witnesses {
			singles = append(singles, []linkID{id})
		}
	}
	if len(singles) == 0 {
		return [][]linkID{f.candidates}
	}
	return singles
}

func (f *suspect) fault(links []linkID) Fault {
	fault := Fault{
		Symptom: f.symptom, IsConfirmed: f.stage == confirmed, OthersMbit: f.potential(f.latest),
		Example: f.latest.Ends, Route: f.latest.trips[f.kind].Route, Retests: f.retests, Controls: f.good,
	}
	fault.survey = f.survey
	f.setCables(&fault, links)
	if len(links) == 1 {
		back := f.backOf(links[0])
		fault.HasSoundWay = back != noLink && f.records[back].hasPassed()
		if f.isSlowToo(back) {
			fault.Ways = [2]bool{true, true}
		}
	}
	switch {
	case !fault.IsConfirmed:
		fault.Bad, fault.Flows = []matrix.Reading{f.latest.Reading}, 1
	case len(links) > 0:
		fault.Bad, fault.Flows = f.count(func(x *sample) bool {
			isRecent := x.Pair.Round >= f.readings[0].Pair.Round
			return isRecent && slices.Contains(x.trips[f.kind].links, links[0])
		})
	default:
		f.locate(&fault)
	}
	return fault
}

func (g *graph) setCables(fault *Fault, links []linkID) {
	for _, id := range links {
		cable, isOutward := g.cableOf(id)
		fault.Cables, fault.Ways, fault.link = append(fault.Cables, cable), [2]bool{isOutward, !isOutward}, id
	}
}

// count returns the last reading of each flow that passes a test and has the suspect's symptom, and counts all those
// flows. It leaves out the streams that only their company may have slowed.
func (f *suspect) count(keep func(*sample) bool) (bad []matrix.Reading, flows int) {
	isSeen := map[flowID]bool{}
	for i := len(f.samples) - 1; i >= 0; i-- {
		x := &f.samples[i]
		if _, isKnown := f.score(x); !isKnown || !x.isFar || !keep(x) || !f.hasAbleEnds(x) || isSeen[x.flow(f.kind)] {
			continue
		}
		isSeen[x.flow(f.kind)] = true
		flows++
		if f.isBad(x) && (f.isClear(x) || !f.isBetter(x)) {
			bad = append(bad, x.Reading)
		}
	}
	return bad, flows
}

// locate finds the end of an unnamed suspect whose leaf has the greater share of bad flows.
func (f *suspect) locate(fault *Fault) {
	ends := [2]int{f.leafOf[f.latest.From], f.leafOf[f.latest.To]}
	for i, leaf := range ends {
		bad, flows := f.count(func(x *sample) bool { return f.leafOf[x.From] == leaf || f.leafOf[x.To] == leaf })
		if i == 0 || len(bad)*fault.Flows > len(fault.Bad)*flows {
			fault.Bad, fault.Flows, fault.Groups[0] = bad, flows, f.leaves[leaf].ports
		}
	}
	if len(f.leaves) == 2 {
		fault.Groups = [2][]matrix.ID{f.leaves[0].ports, f.leaves[1].ports}
	}
}

// Mbit returns the median bandwidth of the bad flows.
func (f *Fault) Mbit() float64 {
	rates := make([]float64, len(f.Bad))
	for i, r := range f.Bad {
		rates[i] = r.Mbit
	}
	return stats.Median(rates)
}
