package benchlog

import (
	"context"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// No table has a line this long. Longer ones are left unread, which also bounds the cost of a line.
const maxLineBytes = 8 << 10

// line is one line that is not blank, without what a launcher or a logger put before it.
type line struct {
	number int
	// label tells apart the processes or hosts whose lines share a file.
	label string
	text  string
	raw   string
	// cells are set for a line of CSV or Markdown. Its text is then those, joined by spaces.
	cells []string
	// unterminated is set for a last line without a line feed, which may have been cut short.
	unterminated bool
}

var (
	colour = lazy(`\x1b\[[0-9;]*[A-Za-z]`)
	// stamp matches prefixes that change from line to line: times, and a logger's level.
	stamp = lazy(`^(?:\[?(?:[A-Z][a-z]{2} +){2}\d\d? \d\d:\d\d:\d\d \d{4}\]?|` +
		`\[?(?:\d{4}[-/]\d\d[-/]\d\d[T _]|[A-Z][a-z]{2} +\d\d? )?` +
		`\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d| UTC)?\]?:?` +
		`|\[ *\d+\.\d+s?\]|\d+\.\d+s:|\[?(?:INFO|DEBUG)\b\]?:?|<stdout>:|>|- )`)
	// tag matches "[0]" of Hydra, "[1,0]" of Open MPI, "0:" of srun, "n1:" of pdsh and "web-1 |" of Compose.
	tag = lazy(`^(?:\[[^\]]{1,100}\]:?|[\w.@/-]{1,200}(?::| +\|))`)
	// ownPrefix matches the lines of iperf3, NetPIPE and perftest that begin with what looks like a tag.
	ownPrefix = lazy(`^(?:\[ *(?:\d+|SUM|ID)\](?:\[[\w-]+\])? +(?:local \S+ port|Interval|[\d.]+-[\d.]+ +sec)` +
		`|\d+: +[\d.]+ +(?:bytes|[KMG]?B) +\d+ times|GID: |VALIDATION: )`)
	// namedLabel matches a label that begins with a name, such as a host's, and not with a rank's number.
	namedLabel = lazy(`^([\w.@/-]*[A-Za-z.][\w.@/-]*)(?::| +\|)`)
)

// lines yields a text's lines, and stops early once the context has ended.
func lines(ctx context.Context, text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		number := 0
		for raw := range strings.Lines(text) {
			number++
			if number%4096 == 0 && ctx.Err() != nil {
				return
			}
			if len(raw) > maxLineBytes {
				continue
			}
			l := line{number: number, raw: raw, unterminated: !strings.HasSuffix(raw, "\n")}
			l.label, l.text = splitPrefix(raw)
			if l.text != "" && !yield(l) {
				return
			}
		}
	}
}

func splitPrefix(raw string) (label, text string) {
	const maxPrefixes = 6
	if strings.Contains(raw, "\x1b") {
		raw = colour().ReplaceAllString(raw, "")
	}
	// Files that were joined keep their byte-order marks.
	text = strings.TrimSpace(strings.ReplaceAll(raw, "\ufeff", ""))
	for range maxPrefixes {
		mayHavePrefix := strings.ContainsAny(text, ":[|>") ||
			strings.HasPrefix(text, "INFO") || strings.HasPrefix(text, "-")
		if !mayHavePrefix || text[0] == '#' { // most lines are spared the regular expressions
			break
		}
		if prefix := stamp().FindString(text); prefix != "" {
			text = strings.TrimSpace(text[len(prefix):])
			continue
		}
		prefix := tag().FindString(text)
		if prefix == "" || ownPrefix().MatchString(text) {
			break
		}
		label, text = label+prefix, text[len(prefix):]
		if prefix[0] == '[' { // a launcher tags each write, and a line may take several
			for _, again := range []string{prefix + "<stdout>:", prefix + " ", prefix} {
				text = strings.ReplaceAll(text, again, "")
			}
		}
		text = strings.TrimSpace(text)
	}
	return label, text
}

// numeric reports whether the line starts as a table's row does.
func (l line) numeric() bool { return isDigit(l.text[0]) }

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

// fields splits a row.
func (l line) fields() []string {
	if l.cells != nil {
		return l.cells
	}
	return strings.Fields(l.text)
}

// labelName returns the name in the line's label, if it has one.
func (l line) labelName() string {
	if m := namedLabel().FindStringSubmatch(l.label); m != nil {
		return m[1]
	}
	return ""
}

// warns reports whether a library or a tool complains in this line, which may look like a prefix and a row.
// A command that sets a log level does not.
func (l line) warns() bool {
	return (l.label != "" || !l.numeric()) &&
		containsAny(l.raw, "WARN", "ERROR", "Warning", "Error", "error:", "Conflicting CPU frequency") &&
		!containsAny(l.raw, "=WARN", "=ERROR", perftestInvalid)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// comment returns the line without its leading "#", and with single spaces.
func (l line) comment() string {
	return strings.Join(strings.Fields(strings.TrimPrefix(l.text, "#")), " ")
}

// number reads a figure that is finite and not negative.
func number(field string) (float64, bool) {
	const largest = 1e15
	v, err := strconv.ParseFloat(field, 64)
	return v, err == nil && !math.IsNaN(v) && v >= 0 && v < largest
}

// count reads a size or a number of things. Two of them can be multiplied without overflow if one is a rankCount.
func count(field string) (int, bool) {
	n, err := strconv.ParseUint(field, 10, 40)
	return int(n), err == nil
}

// rankCount reads a number of ranks or hosts. It is 0, for unknown, where the field holds none.
func rankCount(field string) int {
	n, err := strconv.ParseUint(field, 10, 22)
	if err != nil {
		return 0
	}
	return int(n)
}

// decimals counts the digits after a field's decimal point.
func decimals(field string) int {
	_, fraction, _ := strings.Cut(field, ".")
	return len(fraction)
}
