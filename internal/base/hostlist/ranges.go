package hostlist

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// expand multiplies out the bracketed groups of a pattern such as r[1-2]n[08-10,15].
func expand(pattern string) ([]string, error) {
	names := []string{""}
	for {
		literal, rest, opens := strings.Cut(pattern, "[")
		choices := []string{""}
		if opens {
			group, after, closes := strings.Cut(rest, "]")
			if !closes {
				return nil, errors.New("a '[' is never closed")
			}
			var err error
			if choices, err = numbers(group, maxHosts/len(names)); err != nil {
				return nil, err
			}
			pattern = after
		}
		if len(names[0])+len(literal) > maxNameBytes {
			return nil, errors.New("longer than a host name can be")
		}
		longer := make([]string, 0, len(names)*len(choices))
		for _, name := range names {
			for _, choice := range choices {
				longer = append(longer, name+literal+choice)
			}
		}
		if names = longer; !opens {
			return names, nil
		}
	}
}

const maxDigits = 18

// numbers expands "08-10,15" into at most limit numbers. Padding follows a range's low bound.
func numbers(group string, limit int) ([]string, error) {
	var all []string
	for span := range strings.SplitSeq(group, ",") {
		first, last, isRange := strings.Cut(span, "-")
		if first, last = strings.TrimSpace(first), strings.TrimSpace(last); !isRange {
			last = first
		}
		low, errLow := strconv.ParseUint(first, 10, 63)
		high, errHigh := strconv.ParseUint(last, 10, 63)
		if errLow != nil || errHigh != nil || high < low || len(first) > maxDigits {
			return nil, fmt.Errorf("%.40q is not a rising range; write it as n[1-4,7]", span)
		}
		if high-low >= uint64(limit-len(all)) {
			return nil, errTooMany
		}
		for n := low; n <= high; n++ {
			all = append(all, fmt.Sprintf("%0*d", len(first), n))
		}
	}
	return all, nil
}

// numbered is a name cut around its last run of digits.
type numbered struct{ prefix, digits, suffix string }

func cutNumber(name string) numbered {
	const digits = "0123456789"
	end := strings.LastIndexAny(name, digits) + 1
	start := len(strings.TrimRight(name[:end], digits))
	if end == 0 || end-start > maxDigits || strings.Contains(name, ":") {
		return numbered{prefix: name}
	}
	return numbered{name[:start], name[start:end], name[end:]}
}

// Compact writes a set of names in order, in the form that Parse, Slurm and pdsh read: n[1-3,7].
func Compact(names []string) string {
	var rest []numbered
	for _, name := range names {
		rest = append(rest, cutNumber(name))
	}
	slices.SortFunc(rest, func(a, b numbered) int {
		return cmp.Or(cmp.Compare(a.prefix, b.prefix), cmp.Compare(a.suffix, b.suffix),
			cmp.Compare(len(a.digits), len(b.digits)), cmp.Compare(a.digits, b.digits))
	})
	var entries []string
	for rest = slices.Compact(rest); len(rest) > 0; {
		first, count := rest[0], 1
		for first.digits != "" && count < len(rest) && rest[count].prefix == first.prefix && rest[count].suffix == first.suffix {
			count++
		}
		if count > 1 {
			first.digits = "[" + spans(rest[:count]) + "]"
		}
		entries = append(entries, first.prefix+first.digits+first.suffix)
		rest = rest[count:]
	}
	return strings.Join(entries, ",")
}

// spans writes sorted numbers as "1-3,7".
func spans(rest []numbered) string {
	var all []string
	for len(rest) > 0 {
		span, count := rest[0].digits, 1
		low, _ := strconv.ParseUint(span, 10, 63) // cutNumber kept it short
		for count < len(rest) && rest[count].digits == fmt.Sprintf("%0*d", len(span), low+uint64(count)) {
			count++
		}
		if count > 1 {
			span += "-" + rest[count-1].digits
		}
		all = append(all, span)
		rest = rest[count:]
	}
	return strings.Join(all, ",")
}
