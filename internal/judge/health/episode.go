package health

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// A fault that comes and goes leaves good readings on every path, so a soak is also read in order
// of time. Its many readings give chance more openings, so only gross ones count.

// grossShare is how far under a symptom's limit for a pair a reading must be to count.
const grossShare = 0.7

// gross reports whether a reading has the symptom beyond doubt.
func (s *symptom) gross(m *matrix, r reading) bool {
	health, known := s.health(m, r)
	return known && health < grossShare*s.pairLimit && s != &underMinimum
}

// grossly returns the first symptom that is gross in a reading, or nil.
func (m *matrix) grossly(r reading) *symptom {
	if i := slices.IndexFunc(symptoms, func(s *symptom) bool { return s.gross(m, r) }); i >= 0 {
		return symptoms[i]
	}
	return nil
}

// Watch picks out, as a soak runs, the readings that are worth retesting before the fault passes.
type Watch struct{ m *matrix }

// NewWatch takes what is normal from a result so far.
func NewWatch(r *results.Result) Watch { return Watch{newMatrix(r)} }

// Bad reports whether a pair is grossly bad.
func (w Watch) Bad(p results.Pair) bool {
	return w.m.grossly(reading{&p, ends{w.m.index[p.From], w.m.index[p.To]}}) != nil
}

// episode is a run of bad readings of one host in one role, or of one path, with no good one between.
type episode struct {
	*symptom
	role     role
	at       ends // for a host, both ends are that host
	readings []reading
	ended    bool
}

// findEpisodes returns a symptom's episodes, the longest first. It skips the rounds in which most
// pairs were bad: the hosts were busy, or an uplink was full.
func (m *matrix) findEpisodes(sym *symptom) []*episode {
	type key struct {
		role role
		at   ends
	}
	badIn := map[int]int{}
	for _, r := range m.readings {
		badIn[r.Round] += int(passes(sym.gross(m, r)))
	}
	running := map[key]*episode{}
	var episodes []*episode
	for _, r := range m.readings {
		bad := sym.gross(m, r)
		_, shared := m.uplinks.limit(r.ends)
		crowded := r.AtOnce > 1 && (2*badIn[r.Round] > r.AtOnce || shared && sym == &slow)
		if r.Purpose != "" || bad && crowded {
			continue
		}
		for _, k := range []key{{sender, ends{r.from, r.from}}, {receiver, ends{r.to, r.to}}, {onePair, r.ends}} {
			switch e := running[k]; {
			case bad && e == nil:
				running[k] = &episode{symptom: sym, role: k.role, at: k.at, readings: []reading{r}}
				episodes = append(episodes, running[k])
			case bad:
				e.readings = append(e.readings, r)
			case e != nil:
				e.ended = true
				delete(running, k)
			}
		}
	}
	slices.SortStableFunc(episodes, func(a, b *episode) int { return len(b.readings) - len(a.readings) })
	return episodes
}

// suspect returns the episode as a suspect with only the episode's readings.
func (e *episode) suspect() *suspect {
	s := &suspect{symptom: e.symptom, role: e.role, host: e.at.from}
	for _, r := range e.readings {
		i := slices.IndexFunc(s.paths, func(p *path) bool { return p.ends == r.ends })
		if i < 0 {
			i, s.paths = len(s.paths), append(s.paths, &path{ends: r.ends})
		}
		s.paths[i].add(r)
	}
	return s
}

// proven reports whether the fault was still there alone, while a sound pair was not touched.
// A host's must have shown with two peers.
func (m *matrix) proven(e *episode) bool {
	if len(e.readings) < 2 || e.role != onePair && len(e.suspect().paths) < 2 {
		return false
	}
	return slices.ContainsFunc(e.readings, func(r reading) bool {
		control, ok := m.controls[r.Round]
		return r.Retest && ok && control.Error == "" && !e.gross(m, control)
	})
}

// blameEpisodes names hosts first, and a path only for what no host explains.
func (m *matrix) blameEpisodes() []blame {
	if m.scan.Soak == 0 {
		return nil
	}
	explained := map[*results.Pair]bool{}
	explain := func(readings []reading) {
		for _, r := range readings {
			explained[r.Pair] = true
		}
	}
	for _, s := range m.suspects {
		if s.trial.outcome == confirmed {
			explain(s.readings())
		}
	}
	var episodes []*episode
	for _, sym := range symptoms {
		episodes = append(episodes, m.findEpisodes(sym)...)
	}
	slices.SortStableFunc(episodes, func(a, b *episode) int { return int(passes(a.role == onePair) - passes(b.role == onePair)) })
	var proven []*episode
	var stray []reading
	for _, e := range episodes {
		e.readings = slices.DeleteFunc(e.readings, func(r reading) bool { return explained[r.Pair] })
		switch {
		case m.proven(e):
			explain(e.readings)
			proven = append(proven, e)
		case e.role == onePair:
			stray = append(stray, e.readings...)
		}
	}
	stray = slices.DeleteFunc(stray, func(r reading) bool { // each counts once, whatever its symptoms
		defer explain([]reading{r})
		return explained[r.Pair]
	})
	var blames []blame
	spells := map[string]int{}
	for _, e := range proven {
		if m.mayBeChance(e, stray) {
			stray = append(stray, e.readings...)
			continue
		}
		b := m.blameEpisode(e)
		key := fmt.Sprint(b.code, b.hosts)
		if spells[key]++; spells[key] == 1 {
			blames = append(blames, b)
		}
	}
	for i, b := range blames {
		if n := spells[fmt.Sprint(b.code, b.hosts)]; n > 1 {
			blames[i].message = append(b.message, fmt.Sprintf("That was the longest of %d spells.", n))
		}
	}
	return append(blames, m.blameStray(stray)...)
}

// mayBeChance reports whether stray readings as bad as an episode's are so common that a soak this
// long could well hold such a run of them.
func (m *matrix) mayBeChance(e *episode, stray []reading) bool {
	const falseAlarms = 0.01
	best, asBad := slices.Max(e.healths(m, e.readings)), 0.0
	for _, health := range e.healths(m, stray) {
		asBad += passes(health <= nearly*best)
	}
	return asBad*math.Pow(asBad/float64(len(m.readings)), float64(len(e.readings)-1)) > falseAlarms
}

func clock(t time.Time) string { return t.UTC().Format(time.TimeOnly) }

func (m *matrix) blameEpisode(e *episode) blame {
	s := e.suspect()
	b := s.word(m, s)
	b.severity, b.hosts, b.hostsAtFault = results.SeverityFail, s.hosts(), s.isHost()
	then := "and lasted to the end"
	if e.ended {
		then = "and then passed"
	}
	b.message = []string{
		"For a time: " + b.message[0],
		fmt.Sprintf("It showed in %d tests in a row from %s to %s UTC, also alone, %s.",
			len(e.readings), clock(e.readings[0].Started), clock(e.readings[len(e.readings)-1].Started), then),
		m.counterEvidence(e.readings, b.hosts),
	}
	b.advice += " Look in the hosts' and the switch's logs for that time."
	return b
}

// blameStray mentions bad readings that were gone before a retest could see them.
func (m *matrix) blameStray(stray []reading) []blame {
	if len(stray) == 0 {
		return nil
	}
	first := slices.MinFunc(stray, func(a, b reading) int { return a.Round - b.Round })
	s := (&episode{symptom: m.grossly(first), role: onePair, readings: []reading{first}}).suspect()
	b := blame{
		severity: results.SeverityInfo, code: Unconfirmed,
		message: []string{
			fmt.Sprintf("%s of %s went badly, too briefly to tell a fault from noise. The first, at %s UTC:", count(len(stray)), units.Count(len(m.readings), "test"), clock(first.Started)),
			s.word(m, s).message[0],
		},
		advice: "If the same hosts come up in a longer --soak, look in their logs for those times.",
	}
	for _, r := range stray {
		b.hosts = append(b.hosts, r.from, r.to)
		if r.Error != "" {
			b.severity = results.SeverityWarn
		}
	}
	b.hosts = distinct(b.hosts)
	return []blame{b}
}
