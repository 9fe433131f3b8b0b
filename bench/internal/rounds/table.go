package rounds

import (
	"fmt"
	"io"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/mpibench/mpibench/internal/base/units"
)

// WriteTable writes the rows as Markdown, which reads well in a terminal too.
func WriteTable(w io.Writer, rows []Row) error {
	table := tablewriter.NewTable(w, tablewriter.WithRenderer(renderer.NewMarkdown()),
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAlignment(tw.AlignLeft))
	table.Header("Figure", "Subject", "Against", "Medians", "Ratio", "Range", "Rounds", "Target")
	for _, r := range rows {
		medians := fmt.Sprintf("%s / %s %s", units.Number(r.Own), units.Number(r.Theirs), r.Unit)
		spread := fmt.Sprintf("%.2f-%.2f", r.Low, r.High)
		ratio := fmt.Sprintf("%.2f", r.Median)
		if err := table.Append(r.Figure, r.Subject, r.Peer, medians, ratio, spread, r.Rounds, r.verdict()); err != nil {
			return err
		}
	}
	return table.Render()
}

func (r Row) verdict() string {
	outcome := "MISSED"
	if r.Met() {
		outcome = "met"
	}
	switch t := r.Target; {
	case t == Target{}:
		return ""
	case t.AtLeast == 0:
		return fmt.Sprintf("at most %.2f: %s", t.AtMost, outcome)
	case t.AtMost == 0:
		return fmt.Sprintf("at least %.2f: %s", t.AtLeast, outcome)
	default:
		return fmt.Sprintf("%.2f to %.2f: %s", t.AtLeast, t.AtMost, outcome)
	}
}
