package benchlog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// reason is why a line was left out, or why its figures need care.
type reason struct {
	severity     results.Severity
	code         string
	what, advice string
}

const warn, info = results.SeverityWarn, results.SeverityInfo

var (
	unreadableRow = reason{warn, "import-skipped", "skipped, since the row does not fit its table", ""}
	cutRow        = reason{warn, "import-skipped", "skipped, since the file ends within the row",
		"Copy the file again."}
	emptyTable = reason{warn, "import-skipped", "a table without figures", "See why the benchmark stopped there."}
	failedRow  = reason{warn, "import-skipped", "skipped, since the tool ran out of memory or time", ""}
	strayRow   = reason{warn, "import-skipped", "skipped, since the figures stand under no header of a known tool",
		"If they are such a tool's, restore their title and header."}
	unknownColumn = reason{warn, "import-skipped", "a column that is not imported", ""}
	otherColumn   = reason{info, "import-skipped", "a column that is not imported", ""}
	zeroRow       = reason{info, "import-skipped", "skipped, since the figure or the payload is zero", ""}
	otherText     = reason{info, "import-skipped", "skipped, since it is not a row of the table", ""}
	ownPair       = reason{info, "import-skipped", "skipped, since the host sends to itself", ""}
	secondCopy    = reason{info, "import-skipped", "skipped, since the same launch has given these figures already", ""}

	ownRanks = reason{warn, "import-ranks",
		"the tool printed the table's own rank count, so --ranks does not apply to it", ""}
	overriddenRanks = reason{warn, "import-ranks",
		"--ranks is used, although the lines before the table give another count", ""}
	noRanks = reason{info, "import-ranks", "the table gives no rank count", "Supply it with import --ranks."}

	wrongData = reason{warn, "import-wrong-data", "skipped, since the tool found wrong data",
		"Do not trust this network until the cause is known."}
	loggedWarning = reason{info, "import-log-warning", "the log holds a warning or an error",
		"Check whether it affects the figures."}
	unnamedTest = reason{warn, "import-unnamed-test", "the table does not say which test it is from",
		"Put the test's name, such as osu_bw, PingPong or alltoall_perf, in the file's name."}
)

// skips gathers lines by reason, so that a long log, or a thousand logs, give a short list.
type skips []skip

type skip struct {
	reason
	// wording tells apart the warnings that logs hold.
	wording string
	// file is the first with such lines. It has count of them, and numbers lists the first few.
	file    string
	count   int
	numbers []int
	first   string
	// otherFiles counts the rest, and otherNames lists the first few.
	otherFiles int
	otherNames []string
}

func (s *skips) add(why reason, l line) { s.addWorded(why, "", l) }

// addLogged notes a warning that a log holds. Warnings are alike if they differ only in words with digits,
// such as times and hosts.
func (s *skips) addLogged(l line) {
	hasDigit := func(word string) bool { return strings.ContainsAny(word, "0123456789") }
	words := slices.DeleteFunc(strings.Fields(l.text), hasDigit)
	s.addWorded(loggedWarning, strings.Join(words, " "), line{number: l.number, text: l.raw})
}

func (s *skips) addWorded(why reason, wording string, l line) {
	const listed = 8
	k := s.entry(why, wording)
	if k.count == 0 {
		k.first = excerpt(l.text)
	}
	k.count++
	if len(k.numbers) < listed {
		k.numbers = append(k.numbers, l.number)
	}
}

// entry finds or adds the place of a reason. Once the list is long, new wordings share one place.
func (s *skips) entry(why reason, wording string) *skip {
	const long = 16
	i := slices.IndexFunc(*s, func(k skip) bool { return k.reason == why && k.wording == wording })
	switch {
	case i >= 0:
		return &(*s)[i]
	case len(*s) >= long && wording != "":
		return s.entry(why, "")
	}
	*s = append(*s, skip{reason: why, wording: wording})
	return &(*s)[len(*s)-1]
}

// drop forgets the lines of one reason.
func (s *skips) drop(why reason) {
	*s = slices.DeleteFunc(*s, func(k skip) bool { return k.reason == why })
}

// merge adds what was skipped in one file.
func (s *skips) merge(file string, from skips) {
	listed := map[results.Severity]int{warn: 20, info: 3}
	for _, next := range from {
		switch k := s.entry(next.reason, next.wording); {
		case k.count == 0:
			k.file, k.count, k.numbers, k.first = file, next.count, next.numbers, next.first
		case k.file != file:
			k.otherFiles++
			if len(k.otherNames) < listed[k.severity] {
				k.otherNames = append(k.otherNames, file)
			}
		}
	}
}

func (s skips) findings() []results.Finding {
	var findings []results.Finding
	for _, k := range s {
		message := fmt.Sprintf("%s, %s: %s: %q", k.file, k.lines(), k.what, k.first)
		if k.otherFiles > 0 {
			message += fmt.Sprintf("; likewise in %s: %s",
				units.Count(k.otherFiles, "other file"), strings.Join(k.otherNames, ", "))
		}
		if k.otherFiles > len(k.otherNames) {
			message += ", ..."
		}
		findings = append(findings, results.Finding{
			Severity: k.severity, Code: k.code, Hosts: []string{}, Advice: k.advice, Message: message,
		})
	}
	return findings
}

// lines says where in the first file the skipped lines are.
func (k skip) lines() string {
	numbers := make([]string, len(k.numbers))
	for i, n := range k.numbers {
		numbers[i] = strconv.Itoa(n)
	}
	more := k.count - len(numbers)
	numbers = slices.Compact(numbers) // one line can hold several figures
	where := "line " + numbers[0]
	if len(numbers)+more > 1 {
		where = "lines " + strings.Join(numbers, ", ")
	}
	if more > 0 {
		where += " and " + units.Count(more, "other")
	}
	return where
}

func excerpt(text string) string {
	const longest = 120
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return string(runes)
}
