package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// effect is what a finding means for the ports that it names.
type effect int

// The effects, the mildest first.
const (
	informs    effect = iota
	isWaived          // they have a fault that the specification accepts
	leavesOpen        // they have not passed, and may well be sound
	failsPorts        // they are at fault themselves
)

// blame is a finding, and its effect.
type blame struct {
	results.Finding
	effect effect
	// subjects are its ports. One with no device stands for all of its host's.
	subjects []Endpoint
}

// charge is a finding about one port, path or network, before it is grouped with those like it.
type charge struct {
	severity results.Severity
	code     string
	effect   effect
	subjects []Endpoint
	links    []results.Link
	// name is what messages call its one port. It is empty for a charge that is never grouped.
	name string
	// cause is the same for the charges with one code that are to be grouped, the lowest health first.
	cause  string
	health float64
	// seen is one sentence. More may follow in evidence, where empty ones are dropped.
	seen     string
	evidence []string
	// advice may hold the word PORT, for the port's name.
	advice string
}

// blames returns all of an inquiry's findings, the worst first.
func (q *inquiry) blames() []blame {
	trouble, cables := ownTrouble(q), q.blameCabling()
	charges := chargeMissing(q)
	if trouble == "" {
		charges = append(chargeLost(q), charges...)
	}
	for _, n := range q.networks() {
		charges = append(charges, chargeSuspects(n)...)
		charges = append(charges, chargeDoubts(n)...)
	}
	for _, n := range q.rails {
		charges = append(charges, chargeRoutes(n)...)
		charges = append(charges, chargeUplinks(n)...)
	}
	for _, n := range q.wholeHosts {
		charges = append(charges, chargeBottleneck(n)...)
	}
	charges = append(charges, chargeWholeClasses(q)...)
	charges = append(charges, chargeWireErrors(q, charges)...)
	charges = append(charges, chargeUncovered(q, charges)...)
	for i := range charges {
		charges[i].waive(q)
	}
	blames := append(cables, grouped(charges)...)
	blames = append(blames, adopted(q, blames)...)
	q.locate(blames)
	if trouble != "" {
		blames = underTrouble(q, trouble, blames)
	}
	order := []results.Severity{results.SeverityFail, results.SeverityWarn, results.SeverityInfo}
	slices.SortStableFunc(blames, func(a, b blame) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	return blames
}

// waive turns a charge into a note if the specification accepts it for its port, or for either end of its path.
func (c *charge) waive(q *inquiry) {
	var reasons []string
	for _, subject := range c.subjects {
		if w, waived := q.spec.WaiverFor(c.code, q.host(subject.Host), subject.Device, q.result.Started); waived {
			reasons = append(reasons, strings.TrimSuffix(w.Reason, "."))
		}
	}
	if len(reasons) == 0 || len(reasons) < len(c.subjects) && len(c.subjects) > 2 ||
		c.severity == results.SeverityInfo {
		return
	}
	c.severity, c.effect, c.cause = results.SeverityInfo, isWaived, c.cause+reasons[0]
	c.evidence = append(c.evidence, fmt.Sprintf("This is waived: %s.", reasons[0]))
}

// grouped makes one finding of the charges that have the same cause.
func grouped(charges []charge) []blame {
	type key struct {
		code, cause string
		severity    results.Severity
	}
	var groups [][]charge
	places := map[key]int{}
	for _, c := range charges {
		k := key{c.code, c.cause, c.severity}
		place, known := places[k]
		if !known || c.name == "" {
			place = len(groups)
			groups = append(groups, nil)
		}
		if c.name != "" {
			places[k] = place
		}
		groups[place] = append(groups[place], c)
	}
	blames := make([]blame, len(groups))
	for i, group := range groups {
		blames[i] = blameOf(group)
	}
	return blames
}

// blameOf gives the worst charge of a group in full, and names the ports of the rest.
func blameOf(group []charge) blame {
	worst := slices.MinFunc(group, func(a, b charge) int { return cmp.Compare(a.health, b.health) })
	b := blame{Finding: results.Finding{Severity: worst.severity, Code: worst.code, Links: worst.links}, effect: worst.effect}
	seen := map[Endpoint]bool{}
	for _, c := range group {
		for _, subject := range c.subjects {
			if !seen[subject] {
				seen[subject] = true
				b.subjects = append(b.subjects, subject)
			}
		}
	}
	b.Hosts, b.Ports = hostsOf(b.subjects), portNames(b.subjects)
	parts, whose := append([]string{worst.seen}, worst.evidence...), worst.name
	if len(group) > 1 && len(b.subjects) > 1 {
		noun := "host"
		if worst.name != worst.subjects[0].Host {
			noun = "port"
		}
		lead := fmt.Sprintf("%s are alike: %s. For example:", units.Count(len(b.subjects), noun),
			describe(b.subjects, noun == "port"))
		parts, whose = append([]string{lead}, parts...), "each "+noun
	}
	b.Message = strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
	b.Advice = strings.ReplaceAll(worst.advice, "PORT", whose)
	return b
}

func hostsOf(subjects []Endpoint) []string {
	hosts, seen := []string{}, map[string]bool{}
	for _, subject := range subjects {
		if !seen[subject.Host] {
			seen[subject.Host] = true
			hosts = append(hosts, subject.Host)
		}
	}
	return hosts
}

func portNames(subjects []Endpoint) []string {
	var names []string
	for _, subject := range subjects {
		if subject.Device != "" {
			names = append(names, subject.Host+":"+subject.Device)
		}
	}
	return names
}

func wholeHosts(hosts []string) []Endpoint {
	subjects := make([]Endpoint, len(hosts))
	for i, host := range hosts {
		subjects[i].Host = host
	}
	return subjects
}

// describe writes ports for a message, as in "eth1 of n[1-4]". The finding's own fields have them all.
func describe(subjects []Endpoint, withDevices bool) string {
	const longest = 200
	var devices []string
	hosts := map[string][]Endpoint{}
	for _, subject := range subjects {
		device := ""
		if withDevices && subject.Device != "" {
			device = subject.Device + " of "
		}
		if hosts[device] == nil {
			devices = append(devices, device)
		}
		hosts[device] = append(hosts[device], subject)
	}
	var parts []string
	for _, device := range devices {
		parts = append(parts, device+hostlist.Compact(hostsOf(hosts[device])))
	}
	if text := strings.Join(parts, "; "); len(text) <= longest || len(subjects) < 2 {
		return text
	}
	return fmt.Sprintf("%s%s and %s more", devices[0], subjects[0].Host, number(len(subjects)-1))
}

// number writes a whole number with its thousands apart.
func number[N int | uint64](n N) string {
	if n < 100 {
		return fmt.Sprint(n)
	}
	return units.Number(float64(n))
}
