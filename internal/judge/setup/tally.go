package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// tally maps each value of a property, such as a kernel version, to the hosts that have it.
type tally map[string][]string

// group is the hosts that share a value.
type group struct {
	value string
	hosts []string
}

// add ignores an empty value. To be counted once, a host must add all of its values before the next host does.
func (t tally) add(host, value string) {
	if hosts := t[value]; value != "" && (len(hosts) == 0 || hosts[len(hosts)-1] != host) {
		t[value] = append(hosts, host)
	}
}

func (e *exam) tally(value func(results.Host) string) tally {
	t := tally{}
	for _, h := range e.hosts {
		t.add(h.Name, value(h))
	}
	return t
}

// groups returns the largest first.
func (t tally) groups() []group {
	var groups []group
	for value, hosts := range t {
		groups = append(groups, group{value, hosts})
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(len(b.hosts)-len(a.hosts), cmp.Compare(a.value, b.value))
	})
	return groups
}

// String lists the values, the commonest first.
func (t tally) String() string {
	var values []string
	for _, g := range t.groups() {
		values = append(values, g.value)
	}
	return joinFirst(values, "; ")
}

// joinFirst joins the first few items, and counts the rest.
func joinFirst(items []string, separator string) string {
	const most = 4
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprintf("%d more", len(items)-most))
	}
	return strings.Join(items, separator)
}

// tallies holds a tally for each subject, such as each model of adapter.
type tallies map[string]tally

func (t tallies) add(subject, host, value string) {
	if value == "" {
		return
	}
	if t[subject] == nil {
		t[subject] = tally{}
	}
	t[subject].add(host, value)
}

func (t tallies) subjects() []string { return slices.Sorted(maps.Keys(t)) }

// reportDifferences adds a finding unless all hosts in the tally have the same value. It names the hosts outside
// the largest group, or every host if no group is the largest.
func (e *exam) reportDifferences(severity results.Severity, code, subject string, t tally, advice string) {
	groups := t.groups()
	if len(groups) < 2 {
		return
	}
	odd, rest := groups, "With no majority, it cannot be told which is right."
	if usual := groups[0]; len(usual.hosts) > len(groups[1].hosts) {
		odd, rest = groups[1:], fmt.Sprintf("It is %s on %s.", usual.value, hostList(usual.hosts))
	}
	var hosts, clauses []string
	for _, g := range odd {
		hosts = append(hosts, g.hosts...)
		clauses = append(clauses, g.value+" on "+hostList(g.hosts))
	}
	e.add(severity, code, distinct(hosts), fmt.Sprintf("%s is %s. %s", subject, joinFirst(clauses, ", and "), rest),
		advice)
}

// distinct drops repeats, and keeps the order.
func distinct(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// commonest returns the value that occurs most often. In a tie it returns the higher.
func commonest(values []int) int {
	times := map[int]int{}
	for _, v := range values {
		times[v]++
	}
	return slices.MaxFunc(values, func(a, b int) int { return cmp.Or(times[a]-times[b], a-b) })
}

// when returns the text if the condition holds, and otherwise "", which a tally ignores.
func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}
