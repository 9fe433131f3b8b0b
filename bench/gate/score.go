//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mpibench/mpibench/internal/judge/compare"
)

// row is one target, and the comparisons that have been counted for it.
type row struct {
	title string
	// The target is from least to most hits in so many comparisons.
	least, most, of int

	hits, count int
	notes       []string
}

// add counts a comparison, and notes why if it went against the target.
func (r *row) add(name string, c *compare.Comparison, hit bool) {
	r.count++
	if hit {
		r.hits++
	}
	if hit == (r.least == 0) {
		reasons := append(c.Reasons(), "")
		r.notes = append(r.notes, fmt.Sprintf("%s: %s. %s", name, c.Verdict, reasons[0]))
	}
}

func (r *row) outcome() string {
	switch {
	case r.hits > r.most || r.hits+max(r.of-r.count, 0) < r.least:
		return "MISSED"
	case r.count < r.of:
		return "unfinished"
	}
	return "met"
}

func (r *row) target() string {
	if r.least == 0 {
		return fmt.Sprintf("at most %d of %d", r.most, r.of)
	}
	return fmt.Sprintf("at least %d of %d", r.least, r.of)
}

func atLeast(least int, title string) *row {
	return &row{title: title, least: least, most: fullTrials, of: fullTrials}
}

// score judges every kept run with the code as it is now.
func score() error {
	alarms := &row{title: "Unchanged, and called a regression", most: 1, of: 2 * fullTrials}
	unchanged := atLeast(16, "Unchanged, and no-change at --threshold 15")
	caught := map[int]*row{30: atLeast(20, "30% slower, and caught"), 15: atLeast(16, "15% slower, and caught")}
	settled := atLeast(16, "Interleaved latency, and no-change at 5%")
	named := atLeast(19, "7% on one host of 8, and that host named alone")
	if err := errors.Join(scoreChain(alarms, unchanged, caught), scoreTrials(settled, named)); err != nil {
		return err
	}
	rows, allMet := []*row{alarms, unchanged, caught[30], caught[15], settled, named}, true
	for _, r := range rows {
		if len(r.notes) > 0 {
			fmt.Printf("\n%s:\n  %s\n", r.title, strings.Join(r.notes, "\n  "))
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nCase\tMeasured\tTarget\t")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%d of %d\t%s\t%s\n", r.title, r.hits, r.count, r.target(), r.outcome())
		allMet = allMet && r.outcome() == "met"
	}
	if err := table.Flush(); err != nil || allMet {
		return err
	}
	return errors.New("not every target is met")
}

// scoreChain judges each unchanged run against the one before it, both ways round for false alarms. The later run is
// also slowed by arithmetic, unless a run that was slowed for real lies between the two. That one is judged against
// each of them, which makes two comparisons, so arithmetic is left out for the other size of slowdown too.
func scoreChain(alarms, unchanged *row, caught map[int]*row) (err error) {
	usual, wide := compare.DefaultLimits(), compare.DefaultLimits()
	wide.Threshold = 15
	count := func(
		r *row, before, after string, factor float64, limits compare.Limits, hit compare.Verdict,
	) *compare.Comparison {
		if err != nil || !isKept(before) || !isKept(after) {
			return nil
		}
		var c *compare.Comparison
		if c, err = compareFolders(pathOf(before), pathOf(after), factor, limits); err == nil {
			r.add(after+" against "+before, c, c.Verdict == hit)
		}
		return c
	}
	runs := unchangedRuns()
	for i, after := range runs[1:] {
		before := runs[i]
		count(alarms, before, after, 1, usual, compare.Regression)
		count(alarms, after, before, 1, usual, compare.Regression)
		count(unchanged, before, after, 1, wide, compare.NoChange)
		planted, percent := plantAfter(i)
		if percent == 0 {
			count(caught[30], before, after, 1.30, usual, compare.Regression)
			count(caught[15], before, after, 1.15, usual, compare.Regression)
			continue
		}
		for _, neighbour := range []string{before, after} {
			if c := count(caught[percent], neighbour, planted, 1, usual, compare.Regression); c != nil {
				fmt.Printf("%s against %s: %s. TCP's latency at 8 B changed by %s.\n", planted, neighbour, c.Verdict,
					compare.Percent(smallTCPLatency(c)))
			}
		}
	}
	return err
}

func scoreTrials(settled, named *row) error {
	for _, name := range slices.Concat(interleavedTrials(), shapedTrials()) {
		if !isKept(name) {
			continue
		}
		c, err := compareSides(name)
		if err != nil {
			return err
		}
		if !strings.HasPrefix(name, shapedPrefix) {
			settled.add(name, c, c.Verdict == compare.NoChange)
			continue
		}
		var blamed []string
		for _, change := range c.Hosts {
			if change.Verdict == compare.Regression {
				blamed = append(blamed, change.Hosts...)
			}
		}
		victim, _ := victimOf(name)
		named.add(name+", with "+victim+" slowed", c, slices.Equal(slices.Compact(blamed), []string{victim}))
	}
	return nil
}
