package health

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

func (m *matrix) blameLost() []blame {
	var blames []blame
	for _, lost := range m.scan.Lost {
		what := "could not be reached"
		if lost.Round > 0 {
			what = fmt.Sprintf("was lost in round %d", lost.Round)
		}
		blames = append(blames, blame{
			severity: results.SeverityFail, code: Unreachable, hosts: []int{m.index[lost.Host]}, hostsAtFault: true,
			message: []string{fmt.Sprintf("%s %s: %s.", lost.Host, what, lost.Error)},
			advice:  fmt.Sprintf("Check that %s is up, that its link is, and that the launcher can start a program on it.", lost.Host),
		})
	}
	return blames
}

func (m *matrix) blameSuspects() []blame {
	var blames []blame
	for _, sym := range symptoms {
		var named, doubted []*suspect
		for _, s := range m.suspects {
			switch {
			case s.symptom != sym, m.excused(s):
			case s.trial.outcome == confirmed, m.imported:
				named = append(named, s)
			default:
				doubted = append(doubted, s)
			}
		}
		named, doubted = mergePairs(named, doubted)
		for _, s := range named {
			blames = append(blames, m.blameSuspect(s))
		}
		if len(doubted) > 0 {
			blames = append(blames, m.blameDoubt(doubted))
		}
	}
	return blames
}

// excused reports whether a suspect that is not confirmed has a likelier cause than itself.
func (m *matrix) excused(s *suspect) bool {
	if s.trial.outcome == confirmed {
		return false
	}
	return !slices.ContainsFunc(s.paths, func(p *path) bool {
		_, thin := m.uplinks.limit(p.ends)
		return m.alive(p) && (!thin || s.symptom != &slow || s.isHost() || m.imported)
	})
}

// mergePairs makes one suspect of many bad pairs, with those that were then not worth retesting.
func mergePairs(named, doubted []*suspect) (_, _ []*suspect) {
	isPair := func(s *suspect) bool { return s.role == onePair }
	pairs := slices.DeleteFunc(slices.Clone(named), func(s *suspect) bool { return !isPair(s) })
	if len(pairs) < enoughPairs {
		return named, doubted
	}
	merged := *pairs[0]
	merged.paths, merged.trial.retests = nil, 0
	for _, s := range slices.Concat(pairs, doubted) {
		if isPair(s) {
			merged.paths = append(merged.paths, s.paths...)
			merged.trial.retests += s.trial.retests
		}
	}
	return append(slices.DeleteFunc(named, isPair), &merged), slices.DeleteFunc(doubted, isPair)
}

func (m *matrix) blameSuspect(s *suspect) blame {
	b := s.word(m, s)
	b.severity, b.hosts, b.hostsAtFault = results.SeverityFail, s.hosts(), s.isHost()
	retested := fmt.Sprintf("Confirmed in %d of %[1]d retests alone.", s.trial.retests)
	if m.imported {
		retested = "These figures were imported, so it was not retested."
		if s.role == onePair {
			b.severity = results.SeverityWarn // one reading is not enough to fail on
		}
	}
	if s.role == onePair && len(b.hosts) == 2 {
		e := s.paths[0].ends
		if s.vouchedFor(e.from, sender) && s.vouchedFor(e.to, receiver) {
			b.message = append(b.message, "Both hosts do well with other peers.")
		} else {
			b.message = append(b.message, "There are too few sound hosts to tell whether a host or the link is at fault.")
			b.advice = "Run again with a third host, or with --against a host that is known to be good."
		}
	}
	if s.isHost() && m.trusted[s.host] {
		b.message = append(b.message, "It was given as known to be good.")
	}
	b.message = append(b.message, retested, m.counterEvidence(s.readings(), b.hosts))
	if s.isHost() && (s.symptom == &slow || s.symptom == &underMinimum) {
		b.message = append(b.message, m.lineRateEvidence(s.host))
	}
	return b
}

// blameDoubt reports suspects without naming any of them as a fault.
func (m *matrix) blameDoubt(doubted []*suspect) blame {
	worst := doubted[0]
	b := blame{
		severity: results.SeverityWarn, code: Unconfirmed,
		message: worst.word(m, worst).message[:1], advice: "Run again with a larger --budget, or on fewer hosts.",
	}
	why := "The check ended before retests could confirm or clear that."
	if worst.trial.outcome == undecided {
		why = "Retests could not tell that from noise: sound pairs varied as much."
		b.advice = "Run again when nothing else is using these hosts or the network."
	}
	b.message = append(b.message, why)
	if len(doubted) > 1 {
		b.message = append(b.message, fmt.Sprintf("The same holds for %s.", units.Count(len(doubted)-1, "milder case")))
	}
	for _, s := range doubted {
		b.hosts = append(b.hosts, s.hosts()...)
	}
	b.hosts = distinct(b.hosts)
	return b
}
