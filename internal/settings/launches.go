package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// setRepeats reads a number, or a range such as 10-60.
func setRepeats(p *results.Plan, text string) (err error) {
	const most = 1000
	p.LeastRepeats = 0
	from, to, isRange := strings.Cut(text, "-")
	if !isRange || strings.TrimSpace(from) == "" {
		p.Repeats, err = units.ParseCount(text, 1, most)
		return err
	}
	p.LeastRepeats, err = units.ParseCount(from, 1, most)
	if err == nil {
		p.Repeats, err = units.ParseCount(to, p.LeastRepeats, most)
	}
	return err
}

// getRepeats takes a plan whose Repeats a program has set to LeastRepeats or below to mean that number.
func getRepeats(p *results.Plan) []string {
	if p.LeastRepeats == 0 || p.LeastRepeats >= p.Repeats {
		return typed(p.Repeats)
	}
	return []string{fmt.Sprintf("%d-%d", p.LeastRepeats, p.Repeats)}
}

var pairings = []string{"first", "ring"}

func setPairs(p *results.Plan, text string) error {
	word, err := suggest.Choose("choice of pairs", text, pairings)
	p.EveryHost = word == "ring"
	return err
}

func getPairs(p *results.Plan) []string {
	if p.EveryHost {
		return []string{"ring"}
	}
	return nil
}

// variableStart matches the name that begins a variable. Any other comma is part of a value, as in UCX_TLS=rc,sm.
var variableStart = regexp.MustCompile(`(?:^|,)\s*([A-Za-z_]\w*)=`)

// setEnvironment adds variables to the plan's, in place of any of the same names.
func setEnvironment(p *results.Plan, text string) error {
	starts := variableStart.FindAllStringSubmatchIndex(text, -1)
	if len(starts) == 0 || starts[0][0] > 0 || strings.ContainsAny(text, "\x00\r\n") {
		return fmt.Errorf("%.80q is not a variable; write NAME=VALUE on one line, like UCX_TLS=rc,sm", text)
	}
	if len(starts) > maxValues {
		return errTooMany
	}
	p.Environment = slices.Clone(p.Environment)
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		sameName := func(pair string) bool { return strings.HasPrefix(pair, text[start[2]:start[1]]) }
		p.Environment = append(slices.DeleteFunc(p.Environment, sameName), text[start[2]:end])
	}
	return nil
}
