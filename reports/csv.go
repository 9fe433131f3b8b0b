package reports

import (
	"fmt"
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

// writeCSV writes a row for each figure. The last fields, note and overlap_percent, end with the last one that
// some figure has.
func writeCSV(w io.Writer, rs []*results.Result) error {
	all := curves.Of(rs...)
	var table page.Table
	for field := range strings.SplitSeq(csvFields, ",") {
		table.Columns = append(table.Columns, page.Column{Heading: field})
	}
	hasOverlap := slices.ContainsFunc(all, func(c curves.Curve) bool { return overlapPercent(c.Points[0]) != "" })
	if hasOverlap || slices.ContainsFunc(all, func(c curves.Curve) bool { return c.Caveats() != "" }) {
		table.Columns = append(table.Columns, page.Column{Heading: "note"})
	}
	if hasOverlap {
		table.Columns = append(table.Columns, page.Column{Heading: "overlap_percent"})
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
				known(c.Hosts), known(c.Streams), string(c.Wait), c.Result, c.Caveats(), overlapPercent(p),
			})
		}
	}
	return table.WriteCSV(w)
}

func overlapPercent(p curves.Point) string {
	if o, ok := p.Overlap(); ok {
		return fmt.Sprintf("%.1f", 100*o.Share())
	}
	return ""
}

// known writes a count, of which 0 means unknown.
func known(count int) string {
	if count == 0 {
		return ""
	}
	return strconv.Itoa(count)
}
