package reports

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

const (
	csvFields = "probe,path,ranks,size_bytes,value,unit,low,high,launches,hosts,streams,wait,result"
	// exportDigits is more significant digits than any measurement resolves.
	exportDigits = 7
)

// writeCSV writes a row for each figure. A last field, note, is there only if some figure has a caveat.
func writeCSV(w io.Writer, rs []*results.Result) error {
	all := curves.Of(rs...)
	var table page.Table
	for field := range strings.SplitSeq(csvFields, ",") {
		table.Columns = append(table.Columns, page.Column{Heading: field})
	}
	if slices.ContainsFunc(all, func(c curves.Curve) bool { return c.Caveats() != "" }) {
		table.Columns = append(table.Columns, page.Column{Heading: "note"})
	}
	for _, c := range all {
		for _, p := range c.Points {
			var low, high string
			if p.HasInterval() {
				low, high = units.Digits(p.Low, exportDigits), units.Digits(p.High, exportDigits)
			}
			table.Rows = append(table.Rows, []string{
				c.Probe, string(c.Path), known(c.Ranks), strconv.Itoa(p.Size),
				units.Digits(p.Value(), exportDigits), string(c.Unit), low, high, known(p.Launches),
				known(c.Hosts), known(c.Streams), string(c.Wait), c.Result, c.Caveats(),
			})
		}
	}
	return table.WriteCSV(w)
}

// known writes a count, of which 0 means unknown.
func known(count int) string {
	if count == 0 {
		return ""
	}
	return strconv.Itoa(count)
}
