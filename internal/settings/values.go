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

// split returns the items of a list that is written with commas.
func split(text string) ([]string, error) {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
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
// repeats, and also those that stood outside any range.
func parseSeries(text string, parse func(string) (int, error)) (all, single []int, err error) {
	items, err := split(text)
	if err != nil {
		return nil, nil, err
	}
	for _, item := range items {
		followsThousandsComma := len(item) > 2 && item[0] == '0' && strings.Trim(item[:3], "0123456789") == ""
		if followsThousandsComma {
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
		all = slices.Compact(all)
		if len(all) > maxValues {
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
	rule := "x2"
	if len(parts) == 3 {
		rule = strings.ToLower(strings.TrimSpace(parts[2]))
	}
	factor, step := 1, 0
	if text, ok := strings.CutPrefix(rule, "x"); ok {
		factor, err = units.ParseCount(text, 2, 1<<20)
	} else if text, ok := strings.CutPrefix(rule, "+"); ok {
		step, err = parse(text)
	}
	if err != nil || factor == 1 && step == 0 {
		return nil, fmt.Errorf("the range %q has no usable step; end it with a factor like :x4, or a step like :+64",
			item)
	}
	var values []int
	for v := int64(from); v <= int64(to); v = max(v*int64(factor)+int64(step), 1) {
		if len(values) == maxValues {
			return nil, errTooMany
		}
		values = append(values, int(v))
	}
	return values, nil
}
