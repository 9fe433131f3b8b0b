package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/units"
)

const maxValues = 1024

var errTooMany = fmt.Errorf("more than %d values, which is the limit; use a larger step", maxValues)

// split parts a list at its commas.
func split(text string) ([]string, error) {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
		if len(items) > maxValues {
			return nil, errTooMany
		}
	}
	if len(items) == 0 {
		return nil, errors.New("the list is empty; give one value at least")
	}
	return items, nil
}

// chooseAll reads a list of known words, and drops repeats.
func chooseAll(what, text string, known []string) ([]string, error) {
	items, err := split(text)
	var words []string
	for _, item := range items {
		word, err := suggest.Choose(what, item, known)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words, err
}

func parseDuration(text string) (time.Duration, error) {
	const least, most = time.Millisecond, 7 * 24 * time.Hour
	d, err := units.ParseDuration(text)
	if err != nil || d < least || d > most {
		return 0, fmt.Errorf("%q is not a time from 1ms to 168h; write it like 30s, 5m or 1h30m", text)
	}
	return d, nil
}

// parseSeries reads values and ranges, such as 8,1KiB:1MiB. It returns them all, rising and without
// repeats, and those that were written singly.
func parseSeries(text string, parse func(string) (int, error)) (all, single []int, err error) {
	items, err := split(text)
	if err != nil {
		return nil, nil, err
	}
	for _, item := range items {
		if len(item) > 2 && item[0] == '0' && strings.Trim(item[:3], "0123456789") == "" {
			return nil, nil, fmt.Errorf("%q begins with 0; commas separate values, so write 1024 and not 1,024", item)
		}
		values, err := parseRange(item, parse)
		if err != nil {
			return nil, nil, err
		}
		if !strings.Contains(item, ":") {
			single = append(single, values...)
		}
		all = append(all, values...)
		slices.Sort(all)
		if all = slices.Compact(all); len(all) > maxValues {
			return nil, nil, errTooMany
		}
	}
	return all, single, nil
}

// parseRange reads VALUE, or FROM:TO, which doubles, or FROM:TO:xFACTOR or FROM:TO:+STEP.
func parseRange(item string, parse func(string) (int, error)) ([]int, error) {
	parts := strings.SplitN(item, ":", 3)
	from, err := parse(parts[0])
	if err != nil || len(parts) == 1 {
		return []int{from}, err
	}
	to, err := parse(parts[1])
	if err != nil {
		return nil, err
	}
	if to < from {
		return nil, fmt.Errorf("the range %q runs backwards; put the smaller value first", item)
	}
	factor, step := 2, 0
	if len(parts) == 3 {
		switch rule := strings.TrimSpace(parts[2]) + " "; rule[0] {
		case 'x', 'X':
			factor, err = units.ParseCount(rule[1:], 2, 1<<20)
		case '+':
			factor = 1
			step, err = parse(rule[1:])
		default:
			factor = 1
		}
		if err != nil || factor == 1 && step == 0 {
			return nil, fmt.Errorf("the range %q has no usable step; end it with a factor like :x4, or a step like :+64", item)
		}
	}
	var values []int
	for v := int64(from); v <= int64(to); v = max(v*int64(factor)+int64(step), 1) {
		if values = append(values, int(v)); len(values) > maxValues {
			return nil, errTooMany
		}
	}
	return values, nil
}
