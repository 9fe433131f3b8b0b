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
		wall = max(wall, r.Wall)
		allWall += r.Wall
		allMPI += r.MPI
	}
	library, _, _ := strings.Cut(p.Library, ",")
	party := units.Count(p.WorldSize, "rank") + " on " + units.Count(p.Hosts(), "host")
	facts := page.Facts{
		{Name: "Job", Value: party + ", " + library},
		{Name: "Run time", Value: durationWords(wall) + ", from MPI_Init to MPI_Finalize"},
		{Name: "Time in MPI", Value: fmt.Sprintf("%s over all ranks; %s on rank %d, which computes longest",
			percentOf(allMPI, allWall), percentOf(busiest.MPI, busiest.Wall), busiest.Rank)},
	}
	d.Add(append(facts, networkFacts(p)...))
	d.Add(timelineSection(p, folder)...)
	d.Add(profileCalls(p, allWall), trafficMap(p), profileRanks(p))
	if p.Complete {
		d.Add(page.Paragraph("Time in MPI includes waiting for busier ranks, which no network shortens. " +
			"To see what a faster one would give:"))
		d.Add(page.Code("mpibench advise --profile " + shellescape.Quote(folder)))
	}
	return d
}

// networkFacts says what carried the messages between hosts.
func networkFacts(p *profile.Profile) page.Facts {
	if p.Hosts() < 2 {
		return nil
	}
	var ports []string
	for _, n := range p.Networks {
		if port := strings.ToUpper(string(n.Path)) + " through " + n.Device; !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return page.Facts{{Name: "Network", Value: cmp.Or(page.Shorten(strings.Join(ports, "; "), 120),
		"cannot be told from the ports' counters")}}
}

// trafficMap shows who talks to whom.
func trafficMap(p *profile.Profile) page.Full {
	m := page.HeatMap{Name: "traffic", Title: "Messages between ranks, without collectives", Unit: "MB", Traffic: true}
	for rank := range p.WorldSize {
		m.Labels = append(m.Labels, fmt.Sprint("rank ", rank))
	}
	for _, r := range p.Ranks {
		for _, peer := range r.Peers {
			m.Cells = append(m.Cells, page.Cell{Row: int32(r.Rank), Column: int32(peer.Rank), Value: float32(peer.Bytes) / 1e6})
		}
	}
	if len(m.Cells) == 0 {
		return nil
	}
	return page.Full{m}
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
			t.Name = c.Name
			t.Count += c.Count
			t.Time += c.Time
			totals[c.Name] = t
		}
		for _, s := range r.Sent {
			t := totals[s.Call]
			t.sized += s.Count
			t.bytes += s.Bytes
			if s.OffHost {
				t.offHost += s.Count
			}
			totals[s.Call] = t
		}
	}
	table := page.Table{Caption: "Calls of all ranks", Columns: slices.Concat(
		headed("Call"), figuresHeaded("Count", "Time (s)", "Of run time", "Mean size (B)", "Off host"))}
	longestFirst := func(a, b total) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name)) }
	for _, t := range slices.SortedFunc(maps.Values(totals), longestFirst) {
		seconds := fmt.Sprintf("%.3f", t.Time.Seconds())
		row := []string{t.Name, wholeNumber(float64(t.Count)), seconds, percentOf(t.Time, allWall)}
		if t.sized > 0 {
			row = append(row, wholeNumber(float64(t.bytes)/float64(t.sized)), percentOf(t.offHost, t.sized))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func profileRanks(p *profile.Profile) page.Details {
	return page.Details{Summary: "Each rank", Blocks: []page.Block{tabulate("", p.Ranks,
		rightColumn("Rank", func(r profile.Rank) string { return strconv.Itoa(r.Rank) }),
		textColumn("Host", func(r profile.Rank) string { return r.Host }),
		rightColumn("Compute (s)", func(r profile.Rank) string { return units.Number((r.Wall - r.MPI).Seconds()) }),
		rightColumn("In MPI (s)", func(r profile.Rank) string { return units.Number(r.MPI.Seconds()) }),
		rightColumn("CPU time (s)", func(r profile.Rank) string { return units.Number(r.CPU.Seconds()) }),
		rightColumn("CPUs", func(r profile.Rank) string { return strconv.Itoa(len(r.CPUs)) }),
	)}}
}

// durationWords writes a span of time in the unit that suits it.
func durationWords(d time.Duration) string {
	switch {
	case d >= 2*time.Hour:
		return units.Number(d.Hours()) + " h"
	case d >= 5*time.Minute:
		return units.Number(d.Minutes()) + " min"
	case d > 0 && d < time.Millisecond:
		return "<0.001 s"
	}
	return units.Number(d.Seconds()) + " s"
}

func percentOf[T ~int64](part, whole T) string {
	percent := 100 * float64(part) / float64(whole)
	if percent > 0 && percent < 9.95 {
		return fmt.Sprintf("%.1f%%", percent)
	}
	return fmt.Sprintf("%.0f%%", percent)
}
