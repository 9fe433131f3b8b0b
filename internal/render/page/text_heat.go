package page

import (
	"fmt"
	"math"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
)

const (
	textHeatSide  = 32 // two columns each
	textHeatLabel = textWidth - 2*textHeatSide - len("32 ")
	// Up to this many hosts, a cell has room for its figure.
	textHeatFigures = 7
)

// heatLevel is the sign for cells up to so many times worse than normal.
type heatLevel struct {
	upTo        float64
	sign, style string
}

var (
	heatLevels = []heatLevel{{1.1, ".", "32"}, {1.25, "+", "33"}, {2, "*", "1;33"}, {math.Inf(1), "#", "1;31"}}
	heatBetter = heatLevel{1 / 1.1, "o", "36"}
	heatFailed = heatLevel{sign: "X", style: "1;37;41"}
)

func (p pooled) level(value float64) heatLevel {
	if value == 0 {
		return heatLevel{sign: " "}
	}
	if p.slowdown(value) < heatBetter.upTo {
		return heatBetter
	}
	for _, level := range heatLevels {
		if p.slowdown(value) <= level.upTo {
			return level
		}
	}
	return heatFailed
}

func (t terminal) heatMap(h HeatMap) []string {
	p := h.pool(textHeatSide)
	if p.side == 0 {
		return nil
	}
	labelWidth := 0
	for i := range p.side {
		labelWidth = max(labelWidth, width(p.label(i, textHeatLabel)))
	}
	lines := t.title(p.title())
	for _, heading := range p.columnNumbers() {
		lines = append(lines, t.paint(faint, strings.Repeat(" ", len("32 ")+labelWidth)+heading))
	}
	for row := range p.side {
		var line strings.Builder
		line.WriteString(t.paint(faint, fmt.Sprintf("%2d ", row+1)) + padRight(p.label(row, textHeatLabel), labelWidth))
		for column := range p.side {
			line.WriteString(t.heatCell(p, p.at(row, column)))
		}
		lines = append(lines, line.String())
	}
	footer := append(wrap(p.note(), t.width), wrap(p.key(), t.width)...)
	return append(lines, t.paintAll(faint, footer)...)
}

func (t terminal) heatCell(p pooled, value float64) string {
	level := p.level(value)
	if p.side > textHeatFigures {
		return " " + t.paint(level.style, level.sign)
	}
	figure := ""
	if value > 0 {
		figure = units.Number(value)
	}
	if level == heatLevels[0] || level == heatBetter {
		level = heatLevel{sign: " "}
	}
	return strings.Repeat(" ", max(8-len(figure), 1)) + t.paint(level.style, figure+level.sign)
}

// columnNumbers heads the columns with the rows' numbers, read downwards where they are narrow.
func (p pooled) columnNumbers() []string {
	var tens, ones, whole strings.Builder
	for n := 1; n <= p.side; n++ {
		digits := fmt.Sprintf("%2d", n)
		tens.WriteString(" " + digits[:1])
		ones.WriteString(" " + digits[1:])
		fmt.Fprintf(&whole, "%8d ", n)
	}
	switch {
	case p.side <= textHeatFigures:
		return []string{whole.String()}
	case p.side < 10:
		return []string{ones.String()}
	}
	return []string{tens.String(), ones.String()}
}

// key explains the signs that the map uses.
func (p pooled) key() string {
	used := map[heatLevel]bool{}
	for _, value := range p.worst {
		used[p.level(value)] = true
	}
	beyond, within := "over", "under"
	if p.HigherIsBetter {
		beyond, within = within, beyond
	}
	bound := func(level heatLevel) string { return units.Number(p.valueAt(level.upTo)) }
	var parts []string
	if p.Normal > 0 {
		parts = append(parts, "Normal "+units.Number(p.Normal))
	}
	if used[heatLevels[0]] && p.side > textHeatFigures {
		parts = append(parts, "[.] within 10% of it")
	}
	if used[heatBetter] && p.side > textHeatFigures {
		parts = append(parts, fmt.Sprintf("[%s] better, %s %s", heatBetter.sign, within, bound(heatBetter)))
	}
	for i, level := range heatLevels[1:] {
		if used[level] {
			parts = append(parts, fmt.Sprintf("[%s] %s %s", level.sign, beyond, bound(heatLevels[i])))
		}
	}
	if used[heatFailed] {
		parts = append(parts, "[X] failed")
	}
	return strings.Join(append(parts, "blank: not measured."), "; ")
}
