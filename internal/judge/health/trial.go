package health

import (
	"math"
	"slices"
)

const (
	// A suspect is named after leastRetests bad ones, or more where readings are noisy.
	// After mostRetests it is given up as undecided.
	leastRetests, mostRetests = 3, 8
	// nearly is the ratio within which two readings are about as bad.
	nearly = 1.15
)

// outcome is where a suspect's retests stand. One good retest ends the suspicion, so no outcome is needed for it.
type outcome int

const (
	open outcome = iota
	confirmed
	undecided // sound pairs did as badly
)

type trial struct {
	outcome outcome
	retests int
}

// try weighs a suspect's retests against the sound pairs that were measured just after them.
func (m *matrix) try(s *suspect) trial {
	var retests, controls []reading
	for _, r := range s.readings() {
		if r.Retest && r.Purpose == "" {
			retests = append(retests, r)
			if control, ok := m.controls[r.Round]; ok {
				controls = append(controls, control)
			}
		}
	}
	own := s.healths(m, retests)
	t := trial{retests: len(own)}
	switch {
	case len(own) >= s.retestsNeeded() && (!s.graded || m.standsOut(s, own, s.healths(m, controls))):
		t.outcome = confirmed
	case len(retests) >= mostRetests:
		t.outcome = undecided
	}
	return t
}

// retestsNeeded is how many bad retests in a row chance would hardly give on any path, going by
// how often sound paths gave a reading about as bad.
func (s *suspect) retestsNeeded() int {
	const falseAlarms = 1e-4
	noise := s.among.noise
	asBad, _ := slices.BinarySearch(noise, min(nearly*s.health, s.limit())+math.SmallestNonzeroFloat64)
	chance := float64(asBad) / float64(max(len(noise), 1))
	n := leastRetests
	for n < mostRetests && float64(asBad)*math.Pow(chance, float64(n)) > falseAlarms {
		n++
	}
	return n
}

// standsOut reports whether the best retest is bad beside the controls, by more than they vary.
// The worst control of five or more is forgiven.
func (m *matrix) standsOut(s *suspect, own, controls []float64) bool {
	if len(controls) < leastRetests {
		return false
	}
	slices.Sort(controls)
	low, middle := controls[len(controls)/5], controls[len(controls)/2]
	return slices.Max(own) < s.limit()*low*(low/middle)
}
