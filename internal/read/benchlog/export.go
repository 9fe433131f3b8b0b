package benchlog

import (
	"strings"

	"github.com/mpibench/mpibench/results"
)

// export is what the comment above a table of mpibench's own --format osu says of it.
type export struct {
	path      results.Path
	placement placement
	// result is named where several were exported together. details are the rest of the curve's label.
	result, details string
}

// exportComment matches "# mpibench: gather on before: rdma, spin (software RDMA), 4 ranks on 2 hosts".
var exportComment = lazy(`^# mpibench: \S+ on (?:(.+?): )??([^\s,:]+)((?:, [\w ]+?)*?(?: \(.*\))?)` +
	`(?:, (\d+) ranks?(?: on (\d+) hosts?)?)?(?:, from an incomplete run)?$`)

func exportIn(text string) (export, bool) {
	if !strings.HasPrefix(text, "# mpibench: ") {
		return export{}, false
	}
	m := exportComment().FindStringSubmatch(text)
	if m == nil {
		return export{}, false
	}
	return export{
		path: results.Path(m[2]), placement: placement{rankCount(m[4]), rankCount(m[5])},
		result: m[1], details: strings.TrimLeft(m[3], ", "),
	}, true
}

// describe gives a table the path and the conditions of the curve that it was written from, if it is an export.
func (e export) describe(t *table) {
	if e.path == "" {
		return
	}
	t.Path, t.hinted = e.path, e.placement
	t.carrier.Software = strings.Contains(e.details, "software RDMA")
	t.note("result", e.result)
	t.note("exported as", e.details)
}
