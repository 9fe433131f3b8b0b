package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/profile"
	"github.com/mpibench/mpibench/internal/render/page"
)

// Profile summarises an application's profile, which is saved in folder.
func Profile(p *profile.Profile, folder string) page.Document {
	d := page.Document{Title: "MPI profile of " + p.Program}
	if !p.Complete {
		d.Add(page.Notice{Tone: page.Bad, Label: "INCOMPLETE", Lines: []string{p.StopReason}})
	}
	d.Add(Findings(p.Warnings)...)
	if len(p.Ranks) == 0 {
		return d
	}
	busiest := slices.MaxFunc(p.Ranks, func(a, b profile.Rank) int { return cmp.Compare(a.Wall-a.MPI, b.Wall-b.MPI) })
	var wall, allWall, allMPI time.Duration
	for _, r := range p.Ranks {
		wall, allWall, allMPI = max(wall, r.Wall), allWall+r.Wall, allMPI+r.MPI
	}
	library, _, _ := strings.Cut(p.Library, ",")
	d.Add(page.Facts{
		{Name: "Job", Value: fmt.Sprintf("%s on %s, %s", units.Count(p.WorldSize, "rank"), units.Count(p.Hosts(), "host"), library)},
		{Name: "Run time", Value: lasting(wall.Seconds()) + ", from MPI_Init to MPI_Finalize"},
		{Name: "Time in MPI", Value: fmt.Sprintf("%s over all ranks; %s on rank %d, which computes longest",
			percentage(allMPI.Seconds()/allWall.Seconds()), percentage(busiest.MPI.Seconds()/busiest.Wall.Seconds()), busiest.Rank)},
	}, profileCalls(p, allWall), profileRanks(p))
	if p.Complete {
		d.Add(page.Paragraph("Time in MPI includes waiting for busier ranks, which no network shortens. To see what a faster one would give:"),
			page.Code("mpibench advise --profile "+shellescape.Quote(folder)))
	}
	return d
}

func profileCalls(p *profile.Profile, allWall time.Duration) page.Table {
	type total struct {
		profile.Call
		sized, bytes, offHost int64
	}
	totals := map[string]total{}
	for _, r := range p.Ranks {
		for _, c := range r.Calls {
			t := totals[c.Name]
			t.Name, t.Count, t.Time = c.Name, t.Count+c.Count, t.Time+c.Time
			totals[c.Name] = t
		}
		for _, s := range r.Sent {
			t := totals[s.Call]
			t.sized, t.bytes = t.sized+s.Count, t.bytes+s.Bytes
			if s.OffHost {
				t.offHost += s.Count
			}
			totals[s.Call] = t
		}
	}
	table := page.Table{Caption: "Calls of all ranks", Columns: []page.Column{
		{Heading: "Call"}, {Heading: "Count", Numeric: true}, {Heading: "Time (s)", Numeric: true}, {Heading: "Of run time", Numeric: true},
		{Heading: "Mean size (B)", Numeric: true}, {Heading: "Off host", Numeric: true},
	}}
	longestFirst := func(a, b total) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name)) }
	for _, t := range slices.SortedFunc(maps.Values(totals), longestFirst) {
		row := []string{t.Name, wholeNumber(float64(t.Count)), fmt.Sprintf("%.3f", t.Time.Seconds()), percentage(t.Time.Seconds() / allWall.Seconds()), "", ""}
		if t.sized > 0 {
			row[4], row[5] = wholeNumber(float64(t.bytes)/float64(t.sized)), percentage(float64(t.offHost)/float64(t.sized))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func profileRanks(p *profile.Profile) page.Details {
	table := page.Table{Columns: []page.Column{
		{Heading: "Rank", Numeric: true}, {Heading: "Host"}, {Heading: "Compute (s)", Numeric: true}, {Heading: "In MPI (s)", Numeric: true},
	}}
	for _, r := range p.Ranks {
		table.Rows = append(table.Rows, []string{strconv.Itoa(r.Rank), r.Host, units.Number((r.Wall - r.MPI).Seconds()), units.Number(r.MPI.Seconds())})
	}
	return page.Details{Summary: "Each rank", Blocks: []page.Block{table}}
}

// lasting writes a span of time in the unit that suits it.
func lasting(seconds float64) string {
	switch {
	case seconds >= 2*3600:
		return units.Number(seconds/3600) + " h"
	case seconds >= 300:
		return units.Number(seconds/60) + " min"
	case seconds > 0 && seconds < 0.001:
		return "<0.001 s"
	}
	return units.Number(seconds) + " s"
}

func percentage(share float64) string {
	if share > 0 && share < 0.0995 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func wholeNumber(v float64) string {
	if v < 999.5 {
		return fmt.Sprintf("%.0f", v)
	}
	return units.Number(v)
}
