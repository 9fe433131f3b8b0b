package spec

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/units"
)

const maxPorts = 256

var errTooManyPorts = fmt.Errorf("more than %d ports on a host, which is the limit", maxPorts)

func plainText(text string) (string, error) { return text, nil }

// portEntry matches one entry of a list, whose ranges in brackets may hold commas.
var portEntry = regexp.MustCompile(`(?:\[[^\]]*\]|[^,\s])+`)

// parsePortNames reads a list such as "mlx5_[0-3]:1, eth0". Ranges are written as they are for hosts.
func parsePortNames(text string) ([]string, error) {
	var names []string
	for _, entry := range portEntry.FindAllString(text, -1) {
		pattern, number, hasNumber := strings.Cut(entry, ":")
		devices, err := hostlist.Parse(pattern)
		port, portErr := strconv.ParseUint(number, 10, 8)
		if err != nil || strings.Contains(pattern, "@") || hasNumber && (portErr != nil || port == 0) {
			return nil, fmt.Errorf("%.60q is not a port; write it like eth0, mlx5_0:1 or mlx5_[0-7]:1", entry)
		}
		for _, device := range devices {
			if hasNumber {
				device.Name = fmt.Sprintf("%s:%d", device.Name, port)
			}
			names = append(names, device.Name)
		}
		if len(names) > maxPorts {
			return nil, errTooManyPorts
		}
	}
	if len(names) == 0 {
		return nil, errors.New("names no port")
	}
	return names, nil
}

func parseLineRate(text string) (int, error) {
	mbit, err := units.ParseBitRate(text)
	if err == nil && (mbit < 1 || mbit > math.MaxInt32) {
		return 0, fmt.Errorf("%.40q is not a rate that a link can have; write it like 100Gbit/s", text)
	}
	return int(math.Round(mbit)), err
}

func parseMTU(text string) (int, error) {
	const smallest, largest = 68, 65536 // IPv4's least, and loopback's
	mtu, err := strconv.Atoi(text)
	if err != nil || mtu < smallest || mtu > largest {
		return 0, fmt.Errorf("%.40q is not an MTU; give a whole number of bytes from %d to %d, like 9000", text,
			smallest, largest)
	}
	return mtu, nil
}

// pcieText matches "16GT/s x16", lspci's "Speed 16GT/s, Width x16", and "Gen4 x16".
var pcieText = regexp.MustCompile(`^(?:gen ?([1-7])|(?:speed )?([\d.]+) ?gt/s),? ?(?:width )?x(1|2|4|8|12|16|32)$`)

// pcieSpeeds holds the GT/s of each generation, from the first.
var pcieSpeeds = []float64{2.5, 5, 8, 16, 32, 64, 128}

func parsePCIe(text string) (PCIeLink, error) {
	if parts := pcieText.FindStringSubmatch(strings.Join(strings.Fields(strings.ToLower(text)), " ")); parts != nil {
		generation, _ := strconv.Atoi(parts[1]) // the pattern admits one of these two
		speed, _ := strconv.ParseFloat(parts[2], 64)
		lanes, _ := strconv.Atoi(parts[3])
		for i, known := range pcieSpeeds {
			if speed == known || generation == i+1 {
				return PCIeLink{known, lanes}, nil
			}
		}
	}
	return PCIeLink{}, fmt.Errorf("%.40q is not a PCIe link; write it like 16GT/s x16 or Gen4 x16", text)
}

// String writes a link as parsePCIe reads it, or "" for none.
func (l PCIeLink) String() string {
	if l.Lanes == 0 {
		return ""
	}
	return fmt.Sprintf("%g GT/s x%d", l.SpeedGT, l.Lanes)
}

func parseLatency(text string) (time.Duration, error) {
	latency, err := units.ParseDuration(text)
	hasUnit := strings.ContainsFunc(text, unicode.IsLetter) // a bare number would be seconds, which nobody means here
	if err != nil || !hasUnit || latency <= 0 || latency > time.Minute {
		return 0, fmt.Errorf("%.40q is not a latency; write it with its unit, like 2.5us", text)
	}
	return latency, nil
}

// untestedCodes are those of the findings that say that a host was not tested, and name no fault to accept.
var untestedCodes = []string{"unreachable", "not-examined", "not-covered", "unconfirmed", "coordinator-trouble"}

func parseCode(text string, codes []string) (string, error) {
	code := suggest.Tidy(text)
	if slices.Contains(untestedCodes, code) {
		return "", fmt.Errorf("%s cannot be waived, since a host would then pass untested; "+
			"leave the host out with --exclude", code)
	}
	if codes == nil {
		return code, nil
	}
	return suggest.Choose("code", text, codes)
}

func parseDay(text string) (time.Time, error) {
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return day, fmt.Errorf("%.40q is not a day; write it as YYYY-MM-DD", text)
	}
	return day, nil
}
