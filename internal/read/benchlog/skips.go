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
	cutRow        = reason{warn, "import-skipped", "skipped, since the file ends within the row", "Copy the file again."}
	emptyTable    = reason{warn, "import-skipped", "a table without figures", "See why the benchmark stopped there."}
	failedRow     = reason{warn, "import-skipped", "skipped, since the tool ran out of memory or time", ""}
	zeroRow       = reason{info, "import-skipped", "skipped, since the figure or the payload is zero", ""}
	otherText     = reason{info, "import-skipped", "skipped, since it is not a row of the table", ""}
	ownPair       = reason{info, "import-skipped", "skipped, since the host sends to itself", ""}
	secondCopy    = reason{info, "import-skipped", "skipped, since the same launch has given these figures already", ""}
	otherRanks    = reason{warn, "import-ranks", "the file gives its own rank count, which is used in place of --ranks",
		""}
	noRanks   = reason{info, "import-ranks", "the table gives no rank count", "Supply it with import --ranks."}
	wrongData = reason{warn, "import-wrong-data", "skipped, since the tool found wrong data",
		"Do not trust this network until the cause is known."}
	loggedWarning = reason{info, "import-log-warning", "the log holds a warning or an error",
		"Check whether it affects the figures."}
	unnamedTest = reason{warn, "import-unnamed-test", "the table does not say which test it is from",
		"Put the program's name, such as osu_bw or alltoall_perf, in the file's name."}
)

// skips gathers lines by reason, so that a long log gives a short list.
type skips []skip

type skip struct {
	reason
	count   int
	numbers []int
	first   string
}

func (s *skips) add(why reason, l line) {
	const listed = 8
	i := slices.IndexFunc(*s, func(k skip) bool { return k.reason == why })
	if i < 0 {
		i = len(*s)
		*s = append(*s, skip{reason: why, first: excerpt(l.text)})
	}
	k := &(*s)[i]
	k.count++
	if len(k.numbers) < listed {
		k.numbers = append(k.numbers, l.number)
	}
}

func (s skips) findings(file string) []results.Finding {
	var findings []results.Finding
	for _, k := range s {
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
		findings = append(findings, results.Finding{
			Severity: k.severity, Code: k.code, Hosts: []string{}, Advice: k.advice,
			Message: fmt.Sprintf("%s, %s: %s: %q", file, where, k.what, k.first),
		})
	}
	return findings
}

func excerpt(text string) string {
	const longest = 120
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return string(runes)
}
