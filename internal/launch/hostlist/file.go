package hostlist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/textfile"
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

func splitLine(line string) (entries, settings []string) {
	// Spreadsheets quote cells, and people put spaces around "=".
	sides := strings.Split(strings.ReplaceAll(line, `"`, ""), "=")
	for i, side := range sides {
		sides[i] = strings.TrimSpace(side)
	}
	all := words(strings.Join(sides, "="))
	first := slices.IndexFunc(all, func(word string) bool {
		key, _, isSetting := strings.Cut(word, "=")
		return isSetting && !strings.Contains(key, ":") || strings.Trim(word, "-0123456789") == ""
	})
	if first < 0 {
		return all, nil
	}
	return all[:first], all[first:]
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
