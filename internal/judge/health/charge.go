package health

import (
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/results"
)

// This file turns suspects and doubts into charges. wording.go says what was seen for each symptom.

func (n *network) endpoints(ports []matrix.ID) []Endpoint {
	subjects := make([]Endpoint, len(ports))
	for i, port := range ports {
		subjects[i] = Endpoint{n.Ports[port].Host, n.Ports[port].Device}
	}
	return subjects
}

func chargeSuspects(n *network) []charge {
	var charges []charge
	for _, sym := range slices.Concat([]*symptom{&corrupt}, railSymptoms, []*symptom{&slowTogether}) {
		var named, doubted []*suspect
		for _, s := range n.suspects {
			isAlive := slices.ContainsFunc(s.paths, func(p matrix.Path) bool { return n.Alive(p.Ends()) })
			switch {
			case s.symptom != sym:
			case s.stage == confirmed:
				named = append(named, s)
			case isAlive:
				doubted = append(doubted, s)
			}
		}
		named, doubted = mergePairs(named, doubted)
		for _, s := range named {
			charges = append(charges, chargeSuspect(s))
		}
		if len(doubted) > 0 {
			charges = append(charges, chargeUnconfirmed(doubted))
		}
	}
	return charges
}

// mergePairs makes one suspect of many bad pairs, with those that were then not worth retesting.
func mergePairs(named, doubted []*suspect) (_, _ []*suspect) {
	isPair := func(s *suspect) bool { return s.scope == onePair }
	pairs := slices.DeleteFunc(slices.Clone(named), func(s *suspect) bool { return !isPair(s) })
	if len(pairs) < enoughPairs {
		return named, doubted
	}
	merged := *pairs[0]
	merged.paths, merged.trial = nil, trial{stage: confirmed}
	for _, s := range slices.Concat(pairs, doubted) {
		if isPair(s) {
			merged.paths = append(merged.paths, s.paths...)
			merged.retests += s.retests
			merged.alone += s.alone
		}
	}
	return append(slices.DeleteFunc(named, isPair), &merged), slices.DeleteFunc(doubted, isPair)
}

// failing completes a charge as that of a confirmed suspect.
func (c *charge) failing(s *suspect, ports []matrix.ID) {
	c.severity, c.effect, c.subjects, c.health = results.SeverityFail, leavesOpen, s.net.endpoints(ports), s.health
	if s.scope == onePort {
		c.effect, c.name = failsPorts, s.net.name(s.port)
		if s.net.Ports[s.port].Trusted {
			c.evidence = append(c.evidence, "It was given as known to be good.")
		}
	}
}

func chargeSuspect(s *suspect) charge {
	n, c, ports := s.net, word(s), s.ports()
	c.failing(s, ports)
	if s.symptom == &lossy {
		explainCountedLoss(s, &c)
	}
	if s.scope == onePair && len(ports) == 2 {
		e := s.paths[0].Ends()
		switch {
		case s.survey != nil && s.survey.side(e.From, matrix.Sender).doesWell() && s.survey.side(e.To, matrix.Receiver).doesWell():
			c.evidence = append(c.evidence, "Both hosts do well with other peers.")
		case n.isCable():
			c.evidence = append(c.evidence, "These two ports are cabled only to each other.")
			c.advice = "Replace the cable. If that does not help, swap one port at a time."
		case s.survey != nil || len(n.Ports) == 2:
			c.evidence = append(c.evidence, "There are too few sound hosts to tell whether a host or the link is at fault.")
			c.advice = "Run again with a third host, or with --against a host that is known to be good."
		}
	}
	switch {
	case n.Imported:
		c.evidence = append(c.evidence, "These figures were imported, so it was not retested.")
	case s.retests > 0 && s.alone == s.retests:
		c.evidence = append(c.evidence, fmt.Sprintf("Confirmed in %d of %[1]d retests alone.", s.retests))
	case s.retests > 0:
		c.evidence = append(c.evidence, fmt.Sprintf("Confirmed in %d of %[1]d retests.", s.retests))
	case s.symptom.isUsersLimit:
		c.evidence = append(c.evidence, "It was not retested, but its readings agree.")
	}
	if !n.isWholeHosts {
		c.evidence = append(c.evidence, counterEvidence(n, s.readings(), ports))
	}
	if s.scope == onePort && s.symptom.sharesLinks {
		c.evidence = append(c.evidence, lineRateEvidence(n, s.port))
	}
	if s.scope == onePort && n.Ports[s.port].Flaps > 0 {
		c.evidence = append(c.evidence, fmt.Sprintf("Its link went down %s.", times(n.Ports[s.port].Flaps)))
	}
	return c
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return number(n) + " times"
}

// chargeUnconfirmed reports suspects without naming any of them as a fault.
func chargeUnconfirmed(doubted []*suspect) charge {
	worst := doubted[0]
	n, worded := worst.net, word(worst)
	c := charge{
		severity: results.SeverityWarn, code: Unconfirmed, effect: leavesOpen, seen: worded.seen,
		evidence: []string{"The check ended before retests could confirm or clear that."},
		advice:   "Run again with a larger --budget, or on fewer hosts.",
	}
	switch {
	case n.Imported:
		c.code, c.advice = worded.code, "Run mpibench check on these hosts, which retests a suspect."
		c.evidence[0] = "These figures were imported, and one reading is not enough to fail on."
	case worst.scope == onePort && worst.retests == 0 && len(n.Where(func(port matrix.ID) bool { return !n.isAccused(port) })) == 0:
		c.evidence[0] = "No sound port was left to retest it with."
		c.advice = "Run again with --against a host that is known to be good."
	case !n.isOver:
		c.advice = "Run it again."
	case worst.stage == open && worst.symptom.isUsersLimit:
		c.advice = "Give check itself these limits, so that it retests a suspect. If it had them, give it a larger --budget."
	case worst.stage == givenUp:
		c.evidence[0] = "Retests could not tell that from noise: sound pairs varied as much."
		c.advice = "Run again when nothing else is using these hosts or the network."
	}
	if len(doubted) > 1 {
		c.evidence = append(c.evidence, fmt.Sprintf("The same holds for %s.", units.Count(len(doubted)-1, "milder case")))
	}
	var ports []matrix.ID
	for _, s := range doubted {
		ports = append(ports, s.ports()...)
	}
	c.subjects = n.endpoints(distinct(ports))
	return c
}

const soakAdvice = "Run again with --soak 10m, when nothing else is using these hosts or the network."

func chargeDoubts(n *network) []charge {
	var charges []charge
	for _, d := range n.doubts {
		c := wordDoubt(d)
		c.failing(&d.suspect, d.ports())
		if d.stage != confirmed {
			c.severity, c.code, c.effect, c.advice = results.SeverityWarn, Unconfirmed, leavesOpen, soakAdvice
			c.evidence = append(c.evidence, "That is too little to tell a fault that comes and goes from noise.")
		}
		charges = append(charges, c)
	}
	for _, t := range n.unsteady {
		charges = append(charges, charge{
			severity: results.SeverityWarn, code: Unconfirmed, effect: leavesOpen, advice: soakAdvice,
			subjects: n.endpoints(n.Where(func(port matrix.ID) bool { return !n.isAccused(port) })),
			seen: fmt.Sprintf("%s of %s%s %s, on paths that did well at other times, and no port has more than its share.",
				number(t.strays.bad), units.Count(t.strays.all, "test"), n.where(), spellWords(t.survey.symptom)),
		})
	}
	return charges
}

func spellWords(sym *symptom) string {
	return map[*symptom]string{&lossy: "lost packets", &cutOff: "failed", &laggard: "had high latency", &slow: "were slow"}[sym]
}

func wordDoubt(d *doubt) charge {
	n := d.net
	c := charge{code: Intermittent, advice: "Look in the hosts' and the switches' logs, and check what the hosts share."}
	if d.scope == onePort {
		c.advice = "Reseat or replace PORT's cable and transceiver. Look in the host's and the switch's logs, and for other work on the host."
	}
	switch {
	case d.symptom == nil && d.scope == onePort:
		c.cause = "flaps"
		c.seen = fmt.Sprintf("The link of %s went down %s during the check.", n.name(d.port), times(n.Ports[d.port].Flaps))
		d.health = 1 / float64(n.Ports[d.port].Flaps)
		return c
	case d.symptom == nil:
		c.seen = fmt.Sprintf("The links of %s went down during the check.", describe(n.endpoints(d.ports()), n.namesPorts))
		return c
	}
	readings := d.readings()
	slices.SortFunc(readings, func(a, b matrix.Reading) int { return a.Pair.Round - b.Pair.Round })
	where := n.direction(readings[0].Ends)
	if d.scope == onePort {
		where = map[matrix.Role]string{matrix.Sender: "from ", matrix.Receiver: "to "}[d.roles[0]] + n.name(d.port)
	}
	c.cause = spellWords(d.symptom)
	c.seen = fmt.Sprintf("%s of %s %s %s (others: %s of %s).", number(d.own.bad), units.Count(d.own.all, "test"), where,
		c.cause, number(d.others.bad), number(d.others.all))
	if d.symptom == &slow {
		c.evidence = append(c.evidence, fmt.Sprintf("They carried %s (normal: %s).",
			medianMbit(d.paths), units.BitRate(n.NormalMbit(readings[0].Ends))))
	}
	clock := func(r matrix.Reading) string { return r.Pair.Started.UTC().Format(time.TimeOnly) }
	c.evidence = append(c.evidence,
		fmt.Sprintf("The first was at %s UTC, and the last at %s.", clock(readings[0]), clock(readings[len(readings)-1])),
		counterEvidence(n, readings, d.ports()))
	return c
}

func chargeUplinks(n *network) []charge {
	c := charge{
		severity: results.SeverityWarn, code: Oversubscribed, evidence: []string{"No host is at fault."},
		advice: "If the network was not designed so, look for a failed or slow link between the switches. " +
			"Otherwise keep each job within a group.",
	}
	u, excused := n.layout.ThinUplink(), n.surveyOf(&slow).excused
	if u == nil && len(excused) == 0 {
		return chargeThinLeaves(n, c)
	}
	if u == nil {
		c.subjects = n.endpoints((&suspect{scope: onePair, paths: excused}).ports())
		c.seen = fmt.Sprintf("While all pairs streamed at once, %s%s carried about %s (normal: %s), so they share links.",
			units.Count(len(excused), "path"), n.where(), medianMbit(excused), units.BitRate(n.NormalMbit(excused[0].Ends())))
		return []charge{c}
	}
	if traced := chargeTracedUplinks(n, u, c); traced != nil {
		return traced
	}
	list := func(ports []matrix.ID) string { return describe(n.endpoints(ports), false) }
	behind := distinct(slices.Concat(u.Thin...))
	link := "The uplink of " + list(behind)
	switch {
	case len(u.Groups) == 2:
		behind = u.Groups[1]
		if len(u.Groups[0]) < len(behind) {
			behind = u.Groups[0]
		}
		link = fmt.Sprintf("The link between %s and %s", list(u.Groups[0]), list(u.Groups[1]))
	case len(u.Thin) > 1:
		link = fmt.Sprintf("The thinnest uplink of %d groups (%s)", len(u.Thin), list(behind))
	}
	c.subjects = n.endpoints(behind)
	c.seen = fmt.Sprintf("%s%s carries %s.", link, n.where(), uplinkFigures(u))
	return []charge{c}
}
