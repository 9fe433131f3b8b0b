package hostlist

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Parse reads a list such as "n[08-10,15]-ib,admin@login:4". Entries are separated by commas,
// semicolons or spaces.
func Parse(text string) ([]Host, error) {
	var l list
	for _, entry := range words(text) {
		if err := l.addEntry(entry); err != nil {
			return nil, err
		}
	}
	return l.result()
}

// words splits text at separators that stand outside brackets.
func words(text string) []string {
	var found []string
	start, inside := 0, false
	for i, r := range text + " " {
		switch {
		case r == '[' || r == ']':
			inside = r == '['
		case i == len(text), !inside && (r == ',' || r == ';' || unicode.IsSpace(r)):
			if word := strings.TrimSpace(text[min(start, i):i]); word != "" {
				found = append(found, word)
			}
			start = i + len(string(r))
		}
	}
	return found
}

// addEntry adds [USER@]PATTERN[:SLOTS][:KEY=VALUE]... Settings that stand beside the entry take precedence.
func (l *list) addEntry(entry string, settings ...string) error {
	var host Host
	pattern := entry
	if user, rest, found := strings.Cut(entry, "@"); found && user != "" {
		host.User, pattern = user, rest
	}
	if !isAddress(strings.TrimPrefix(pattern, "^")) {
		parts := strings.Split(pattern, ":")
		pattern, settings = parts[0], append(parts[1:], settings...)
	}
	names, err := expand(pattern)
	for _, setting := range settings {
		err = cmp.Or(err, host.set(setting))
	}
	if err != nil {
		return fmt.Errorf("%.60q: %w", entry, err)
	}
	for _, name := range names {
		host.Name = name
		if err := l.add(host); err != nil {
			return err
		}
	}
	return nil
}

// set applies a bare count of slots, or a KEY=VALUE setting of Open MPI or Hydra.
func (h *Host) set(setting string) (err error) {
	key, value, hasKey := strings.Cut(setting, "=")
	if !hasKey {
		key, value = "slots", setting
	}
	switch strings.ReplaceAll(strings.ToLower(key), "-", "_") {
	case "slots", "cpu", "count":
		h.Slots, err = parseSlots(value)
	case "max_slots", "slots_max":
		var most int
		most, err = parseSlots(value)
		h.Slots = cmp.Or(h.Slots, most)
	case "user", "username", "user_name":
		if value == "" || h.User != "" && h.User != value {
			return fmt.Errorf("%.40q must name the host's one user", setting)
		}
		h.User = value
	case "port":
		h.Port, err = strconv.Atoi(value)
		if err != nil || h.Port < 1 || h.Port > math.MaxUint16 {
			return fmt.Errorf("%.20q is not a port; use a number from 1 to 65535", value)
		}
	case "ifhn", "binding": // mpibench chooses its own network and CPUs
	default:
		return fmt.Errorf("%.40q is not understood; write HOST slots=N user=NAME port=N", setting)
	}
	return err
}

func parseSlots(text string) (int, error) {
	slots, err := strconv.Atoi(text)
	if err != nil || slots < 1 || slots > maxSlots {
		return 0, fmt.Errorf("%.20q is not a count of slots; use a whole number from 1", text)
	}
	return slots, nil
}
