package hostlist

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/textfile"
)

const maxFileBytes = 32 << 20

// ReadFile reads a hostfile of Open MPI, MPICH, Intel MPI, MS-MPI, PBS, OAR or Grid Engine, or a plain list.
func ReadFile(path string) ([]Host, error) {
	data, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	var l list
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		line, _, _ = strings.Cut(line, "#")
		if err := l.addLine(line); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, number, err)
		}
	}
	hosts, err := l.result()
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return hosts, nil
}

// addLine reads entries followed by a count or by settings, which apply to each of them.
func (l *list) addLine(line string) error {
	entries, settings := splitLine(line)
	if len(entries) == 0 && len(settings) > 0 {
		return fmt.Errorf("%.60q has no host in front", strings.TrimSpace(line))
	}
	if err := checkEntries(entries, l.mentions == 0); err != nil {
		return err
	}
	slots, err := slotsOf(settings)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := l.addEntry(entry, slots); err != nil {
			return err
		}
	}
	return nil
}

var headings = []string{"host", "hosts", "hostname", "hostnames", "node", "nodes", "nodelist", "name", "slots"}

// checkEntries refuses lines that would otherwise send us to hosts that the user never meant.
func checkEntries(entries []string, first bool) error {
	if first && len(entries) > 0 && !slices.ContainsFunc(entries, func(word string) bool { return !slices.Contains(headings, strings.ToLower(word)) }) {
		return fmt.Errorf("%.60q is a heading; put # in front of it", strings.Join(entries, ","))
	}
	if len(entries) > 1 && isAddress(entries[0]) && !isAddress(entries[1]) {
		return errors.New("an address followed by names is the form of /etc/hosts; name each host once")
	}
	return nil
}

func isAddress(word string) bool {
	_, err := netip.ParseAddr(word)
	return err == nil
}

// Spreadsheets quote cells, and people put spaces around signs.
var looseSign = regexp.MustCompile(`\s*([=:])\s*`)

func splitLine(line string) (entries, settings []string) {
	all := words(looseSign.ReplaceAllString(strings.ReplaceAll(line, `"`, ""), "$1"))
	first := slices.IndexFunc(all, func(word string) bool {
		key, _, isSetting := strings.Cut(word, "=")
		return isSetting && !strings.Contains(key, ":") || looksLikeCount(word)
	})
	if first < 0 {
		return all, nil
	}
	return all[:first], all[first:]
}

// looksLikeCount holds for a spreadsheet's 4.0 too, which ssh would take for the address 4.0.0.0.
func looksLikeCount(word string) bool {
	return strings.Trim(word, "-.0123456789") == "" && !isAddress(word)
}

// slotsOf reads "4", Grid Engine's "4 QUEUE RANGE", or Open MPI's "slots=4 max_slots=8".
func slotsOf(settings []string) (int, error) {
	var slots, most int
	for i, setting := range settings {
		key, value, isSetting := strings.Cut(setting, "=")
		var err error
		switch strings.ReplaceAll(strings.ToLower(key), "-", "_") {
		case "slots", "cpu", "count":
			slots, err = parseSlots(value)
		case "max_slots", "slots_max":
			most, err = parseSlots(value)
		case "ifhn", "binding": // Hydra's; mpibench chooses its own network and CPUs
		default:
			if i == 0 && !isSetting {
				return countOf(settings)
			}
			err = fmt.Errorf("%.40q is not understood; write [USER@]HOST slots=N", setting)
		}
		if err != nil {
			return 0, err
		}
	}
	return cmp.Or(slots, most), nil
}

// countOf reads a bare count. Only Grid Engine puts more after it, starting with QUEUE@HOST.
func countOf(settings []string) (int, error) {
	if len(settings) > 1 && !strings.Contains(settings[1], "@") {
		return 0, fmt.Errorf("%.40q follows the count of slots; give each host a line of its own", settings[1])
	}
	return parseSlots(settings[0])
}
