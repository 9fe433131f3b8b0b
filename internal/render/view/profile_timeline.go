package view

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/read/profile"
	"github.com/mpibench/mpibench/internal/render/page"
)

// timelineSection shows a profile's timeline, and says how far to trust it.
func timelineSection(p *profile.Profile, folder string) []page.Block {
	t := p.Timeline
	if t == nil {
		return nil
	}
	facts := page.Facts{
		{Name: "Timeline", Value: fmt.Sprintf("%s and %s in %s, which Perfetto opens",
			units.Count(int(t.Calls), "call"), units.Count(t.Arrows, "message"), filepath.Join(folder, profile.TimelineFile))},
		{Name: "Clocks", Value: clockWords(t)},
		{Name: "Waited for", Value: awaitedWords(p)},
	}
	blocks := []page.Block{facts}
	warn := func(lines ...string) {
		blocks = append(blocks, page.Notice{Tone: page.Warn, Label: "WARN", Lines: lines})
	}
	if t.CutCalls > 0 {
		warn(fmt.Sprintf("The timeline lacks the last %s of %s calls. The first rank ran out of room at %s. "+
			"The table of calls holds them all.",
			wholeNumber(float64(t.CutCalls)), wholeNumber(float64(t.Calls+t.CutCalls)), briefTime(t.FirstCut)),
			"Raise --timeline-limit, or profile a shorter run.")
	}
	if t.BackwardArrows > 0 {
		warn(fmt.Sprintf("The timeline has no arrow for %s that would arrive before being sent. "+
			"The hosts' clocks did not drift steadily.", units.Count(t.BackwardArrows, "message")), "Profile a shorter run.")
	}
	return append(blocks, page.Full{timelinePicture(p)})
}

func briefTime(d time.Duration) string {
	switch {
	case d >= time.Second:
		return durationWords(d)
	case d >= time.Millisecond:
		return units.Number(d.Seconds()*1e3) + " ms"
	}
	return units.Number(d.Seconds()*1e6) + " us"
}

func clockWords(t *profile.Timeline) string {
	if t.Clocks == 1 {
		return "all ranks read the same one"
	}
	return fmt.Sprintf("%d, corrected by up to %s; each is within %s of rank 0's if it drifted steadily",
		t.Clocks, briefTime(t.LargestOffset), briefTime(t.Uncertainty))
}

// awaitedWords names the ranks that the others wait for most.
func awaitedWords(p *profile.Profile) string {
	const shown = 3
	const scope = "only blocking waits for messages, and blocking collectives, are counted"
	var total, inMPI time.Duration
	for _, a := range p.Timeline.Awaited {
		total += a.Time
	}
	for _, r := range p.Ranks {
		inMPI += r.MPI
	}
	if total == 0 || p.Timeline.CutCalls == 0 && 100*total < inMPI {
		return "no rank stands out; " + scope
	}
	var parts []string
	for _, a := range p.Timeline.Awaited[:min(len(p.Timeline.Awaited), shown)] {
		parts = append(parts, fmt.Sprintf("rank %d on %s (%s)", a.Rank, p.Ranks[a.Rank].Host, percentOf(a.Time, total)))
	}
	return fmt.Sprintf("%s, of the %s that all ranks waited for one that was computing; %s",
		strings.Join(parts, ", "), briefTime(total), scope)
}

func timelinePicture(p *profile.Profile) page.Lanes {
	t := p.Timeline
	picture := page.Lanes{
		Name: "timeline", Title: "Timeline", Note: "The height of a colour is its share of the time.",
		Span: t.Span.Seconds(), Unit: "s", Steps: profile.LaneSteps,
		Layers: []string{"computing", "in MPI", "in MPI, waiting for a late rank"},
	}
	if t.Span < time.Second {
		picture.Span, picture.Unit = 1e3*picture.Span, "ms"
	}
	for _, lane := range t.Lanes {
		label := fmt.Sprintf("ranks %d-%d", lane.FirstRank, lane.FirstRank+lane.Ranks-1)
		if lane.Ranks == 1 {
			label = fmt.Sprintf("rank %d on %s", lane.FirstRank, p.Ranks[lane.FirstRank].Host)
		}
		picture.Lanes = append(picture.Lanes, page.Lane{Label: label, Percent: [][]uint8{lane.MPI, lane.Waiting}})
	}
	return picture
}
