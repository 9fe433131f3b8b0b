package hostlist

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/textfile"
)

const maxFileBytes = 32 << 20

var (
	// comment matches a comment as in a shell, in Open MPI's hostfiles or in an INI file.
	// A line with further semicolons is a spreadsheet's row that starts with an empty cell.
	comment = regexp.MustCompile(`(#|//|^\s*;+[^;]*$).*`)
	// title matches a line such as "New nodes:".
	title = regexp.MustCompile(`^\pL+( .*)?:[,;\s]*$`)
	// ansible matches a line that only an Ansible inventory has.
	ansible = regexp.MustCompile(`^\[\pL[\w:.-]*\]$|\[\w+:\w+(:\d+)?\]|\bansible_\w+|^all:$`)
)

// ReadFile reads a hostfile of Open MPI, MPICH, Intel MPI, MS-MPI, PBS, OAR or Grid Engine, a plain list,
// or a table with a row of headings.
func ReadFile(path string) ([]Host, error) {
	data, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(string(data), "\n")
	for i, line := range lines {
		if strings.ContainsAny(line, "#/;") {
			line = comment.ReplaceAllString(line, "")
		}
		lines[i] = strings.Trim(line, " ")
	}
	var l list
	columns, first := findTable(lines)
	for i := first; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if strings.ContainsAny(line, "[_:") && ansible.MatchString(line) {
			return nil, fmt.Errorf("%s, line %d: this is an Ansible inventory; make a hostfile from it with: "+
				"ansible all -i INVENTORY --list-hosts >hosts", path, i+1)
		}
		if line == "" || l.mentions == 0 && title.MatchString(line) {
			continue
		}
		if columns != nil {
			err = l.addRow(columns, lines[i])
		} else {
			err = l.addLine(line)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
	}
	hosts, err := l.result()
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return hosts, nil
}

var (
	// looseSign matches = or : with the spaces that people put around it.
	looseSign = regexp.MustCompile(`\s*([=:])\s*`)
	// binding matches Hydra's setting, whose value may hold commas, colons and semicolons.
	binding = regexp.MustCompile(`(?i)[\s:]binding=\S*?(\s|$|:(user|ifhn)=)`)
)

// addLine reads entries followed by a count or by settings, which apply to each of them.
func (l *list) addLine(line string) error {
	line = strings.ReplaceAll(line, `"`, "") // spreadsheets quote cells
	if strings.ContainsAny(line, "=:") {
		line = binding.ReplaceAllString(looseSign.ReplaceAllString(line, "$1"), "$1")
	}
	entries := words(line)
	var settings []string
	if first := slices.IndexFunc(entries, isSetting); first >= 0 {
		entries, settings = entries[:first], entries[first:]
	}
	if len(settings) > 1 && looksLikeCount(settings[0]) && strings.Contains(settings[1], "@") {
		settings = settings[:1] // Grid Engine's HOST SLOTS QUEUE@HOST CPUS
	}
	if err := checkLine(line, entries, settings); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := l.addEntry(entry, settings...); err != nil {
			return err
		}
	}
	return nil
}

// checkLine refuses a line that would send us to hosts that the user never meant.
func checkLine(line string, entries, settings []string) error {
	if len(entries) == 0 && len(settings) > 0 {
		return fmt.Errorf("%.60q has no host in front", line)
	}
	if len(entries) > 1 && isAddress(entries[0]) && !isAddress(entries[1]) {
		return errors.New("an address followed by names is the form of /etc/hosts; name each host once")
	}
	for _, setting := range settings[min(1, len(settings)):] {
		if !strings.Contains(setting, "=") {
			return fmt.Errorf("%.40q is not a setting; give each host a line of its own, and put # before a remark",
				setting)
		}
	}
	plain := slices.IndexFunc(entries, isPlainWord)
	partedBySpace := len(strings.Fields(line)) > 1+strings.Count(line, ", ")+len(settings)
	if plain >= 0 && len(entries) > 1 && partedBySpace {
		return fmt.Errorf("%.40q may be a host or a remark; give each host a line of its own, "+
			"and put # before a title or a remark", entries[plain])
	}
	if plain >= 0 && strings.EqualFold(entries[plain], "total") {
		return fmt.Errorf("%q is a row of totals; put # before it", entries[plain])
	}
	if plain >= 0 && isHostHeading(entries[plain]) && len(entries) == 1 {
		return fmt.Errorf("%.40q is a heading; put # before it, and before any title above it", entries[plain])
	}
	return nil
}

// isPlainWord holds for a name that could as well be a word of a sentence.
func isPlainWord(name string) bool { return !strings.ContainsAny(name, "0123456789.-_@") }

func isSetting(word string) bool {
	key, _, hasKey := strings.Cut(word, "=")
	return hasKey && !strings.Contains(key, ":") || looksLikeCount(word)
}

// looksLikeCount holds for a spreadsheet's 4.0 too, which ssh would take for the address 4.0.0.0.
func looksLikeCount(word string) bool {
	return strings.Trim(word, "-.0123456789") == "" && !isAddress(word)
}

func isAddress(word string) bool {
	_, err := netip.ParseAddr(word)
	return err == nil
}
