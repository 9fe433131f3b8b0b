package workload

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	timeUnits = map[string]float64{
		"us": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60,
		"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400,
	}
	timePart = regexp.MustCompile(`^([\d.]+)\s*([a-z]+)\s*`)
)

// ParseTime reads a job's length, such as 90s, 1h30m or "2 days". A number without a unit is refused.
func ParseTime(text string) (time.Duration, error) {
	const longest = 100 * 365 * 86400
	rest, total := strings.ToLower(strings.TrimSpace(text)), 0.0
	for part := timePart.FindStringSubmatch(rest); part != nil; part = timePart.FindStringSubmatch(rest) {
		number, ok := amount(part[1])
		unit, known := timeUnits[part[2]]
		if !known {
			unit, known = timeUnits[strings.TrimSuffix(part[2], "s")]
		}
		if total += number * unit; !ok || !known || total > longest {
			break
		}
		if rest = rest[len(part[0]):]; rest == "" {
			return seconds(total), nil
		}
	}
	return 0, fmt.Errorf("%q is not a length of time; write it with its unit, like 90s, 45m or 1h30m", text)
}

// ParseShare reads a part of a whole, such as 0.8 or 80%.
func ParseShare(text string) (float64, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	share, ok := amount(strings.TrimSpace(number))
	if percent {
		share /= 100
	}
	if !ok || share > 1 {
		return 0, fmt.Errorf("%q is not a share from 0 to 100%%; write it like 80%% or 0.8", text)
	}
	return share, nil
}
