package benchlog

import (
	"maps"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// curve gathers the tables that are repeats of each other.
type curve struct {
	results.Series
	origin     results.Origin
	conditions map[string]string
	// points holds the index in the result of each size's point.
	points map[int]int
}

// curveKey is all that tables must share to be repeats.
type curveKey struct {
	results.Series
	tool, conditions string
}

// These conditions follow from others as a rule, so a curve is named by them only where nothing else sets it apart.
const (
	addressCondition = "between"
	jobCondition     = "job"
)

func (im *Importer) curveOf(t table) *curve {
	var conditions strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t.conditions)) {
		conditions.WriteString(name + "\x00" + t.conditions[name] + "\x00")
	}
	key := curveKey{t.Series, t.origin.Tool, conditions.String()}
	c := im.curveByKey[key]
	if c == nil {
		c = &curve{Series: t.Series, origin: t.origin, conditions: maps.Clone(t.conditions), points: map[int]int{}}
		im.curveByKey[key], im.curves = c, append(im.curves, c)
	}
	return c
}

// separateTools restores a tool's own name for a test where another tool has the same series.
// OSU keeps the probe's name, or else the tool that came first.
func (im *Importer) separateTools() {
	keeper := map[results.Series]string{}
	for _, c := range im.curves {
		if keeper[c.Series] == "" || c.origin.Tool == "osu" {
			keeper[c.Series] = c.origin.Tool
		}
	}
	for _, c := range im.curves {
		if keeper[c.Series] != c.origin.Tool {
			c.Probe = c.origin.Test
		}
	}
}

// nameVariants names each curve by the conditions that differ among the curves of its test.
func (im *Importer) nameVariants() {
	type test struct {
		probe, tool string
		path        results.Path
	}
	byTest := map[test][]*curve{}
	for _, c := range im.curves {
		key := test{c.Probe, c.origin.Tool, c.Path}
		byTest[key] = append(byTest[key], c)
	}
	for _, group := range byTest {
		varying := varyingConditions(group)
		plain := maps.Clone(varying)
		delete(plain, addressCondition)
		delete(plain, jobCondition)
		if distinct := nameBy(group, plain); !distinct {
			nameBy(group, varying)
		}
	}
	for _, c := range im.curves {
		for _, i := range c.points {
			im.result.Points[i].Series = c.Series
		}
	}
}

// varyingConditions returns the names of those that not all of the curves have with one value.
func varyingConditions(group []*curve) map[string]bool {
	sharers := map[[2]string]int{}
	for _, c := range group {
		for name, value := range c.conditions {
			sharers[[2]string{name, value}]++
		}
	}
	varying := map[string]bool{}
	for condition, curves := range sharers {
		if curves < len(group) {
			varying[condition[0]] = true
		}
	}
	return varying
}

// nameBy sets each curve's variant from these conditions, and reports whether that tells all of them apart.
func nameBy(group []*curve, names map[string]bool) (distinct bool) {
	seen := map[results.Series]bool{}
	for _, c := range group {
		var phrases []string
		for _, name := range slices.Sorted(maps.Keys(c.conditions)) {
			inStatistic := slices.Contains(strings.Split(string(c.Statistic), ", ")[1:], c.conditions[name])
			if names[name] && !inStatistic {
				phrases = append(phrases, name+" "+c.conditions[name])
			}
		}
		c.Variant = strings.Join(phrases, ", ")
		seen[c.Series] = true
	}
	return len(seen) == len(group)
}
