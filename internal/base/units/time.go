package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var timeUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "nsec": time.Nanosecond, "nanosecond": time.Nanosecond,
	"us": time.Microsecond, "usec": time.Microsecond, "microsecond": time.Microsecond,
	"\u00b5s": time.Microsecond, "\u03bcs": time.Microsecond, // the micro sign, and the Greek mu
	"ms": time.Millisecond, "msec": time.Millisecond, "millisecond": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour,
}

var timeTerm = regexp.MustCompile(`^([\d.]+)\s*(\pL+)\s*`)

// ParseDuration reads a time such as 2.5us, 90s, 1h30m or "2 days", in any letter case. A bare number is seconds.
func ParseDuration(text string) (time.Duration, error) {
	const longest = 100 * 365 * 24 * time.Hour
	rest := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "+")
	if strings.Trim(rest, "0123456789.") == "" {
		rest += "s"
	}
	var nanoseconds float64
	for rest != "" {
		length, after, ok := cutTimeTerm(rest)
		if !ok {
			return 0, fmt.Errorf("%.40q is not a time; write it like 30s, 5m or 1h30m", text)
		}
		nanoseconds += length
		rest = after
	}
	if nanoseconds > float64(longest) {
		return 0, fmt.Errorf("%.40q is more than 100 years, the longest time", text)
	}
	return time.Duration(math.Round(nanoseconds)), nil
}

// cutTimeTerm reads a number and its unit from the start of the text.
func cutTimeTerm(text string) (nanoseconds float64, rest string, ok bool) {
	term := timeTerm.FindStringSubmatch(text)
	if term == nil {
		return 0, "", false
	}
	number, err := strconv.ParseFloat(term[1], 64)
	unit, known := timeUnits[term[2]]
	if !known {
		unit, known = timeUnits[strings.TrimSuffix(term[2], "s")]
	}
	return number * float64(unit), text[len(term[0]):], known && err == nil
}
