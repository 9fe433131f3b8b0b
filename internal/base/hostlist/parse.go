package hostlist

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Parse reads a list such as "n[08-10,15]-ib,admin@login:4". Commas, semicolons or spaces part its entries.
func Parse(text string) ([]Host, error) {
	var l list
	for _, entry := range words(text) {
		if err := l.addEntry(entry, 0); err != nil {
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

// addEntry adds [USER@]PATTERN[:SLOTS]. Slots that are given beside the entry take precedence.
func (l *list) addEntry(entry string, slots int) error {
	var user string
	if name, rest, found := strings.Cut(entry, "@"); found && name != "" {
		user, entry = name, rest
	}
	if !isAddress(entry) {
		// What follows a second colon is Hydra's, such as ifhn=NAME.
		pattern, rest, found := strings.Cut(entry, ":")
		if count, _, _ := strings.Cut(rest, ":"); found && slots == 0 {
			var err error
			if slots, err = parseSlots(count); err != nil {
				return fmt.Errorf("%.60q: %w", entry, err)
			}
		}
		entry = pattern
	}
	names, err := expand(entry)
	if err != nil {
		return fmt.Errorf("%.60q: %w", entry, err)
	}
	for _, name := range names {
		if err := l.add(Host{Name: name, User: user, Slots: slots}); err != nil {
			return err
		}
	}
	return nil
}

func parseSlots(text string) (int, error) {
	slots, err := strconv.Atoi(text)
	if err != nil || slots < 1 || slots > maxSlots {
		return 0, fmt.Errorf("%.20q is not a count of slots; use a whole number from 1", text)
	}
	return slots, nil
}
