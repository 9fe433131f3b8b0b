package page

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/mpibench/mpibench/internal/base/stats"
)

// pooled is a heat map cut down to a size that can be drawn.
type pooled struct {
	HeatMap
	// side is the number of rows, and of columns. Each pools poolSize labels.
	side, poolSize int
	// worst holds each pool's worst value: 0 where none was measured, and NaN where one failed.
	worst []float64
}

// pool takes one pass over the cells, and memory only for what is drawn.
func (h HeatMap) pool(maxSide int) pooled {
	n := len(h.Labels)
	p := pooled{HeatMap: h, poolSize: max((n+maxSide-1)/maxSide, 1)}
	if p.Normal <= 0 {
		p.Normal = h.median()
	}
	p.side = (n + p.poolSize - 1) / p.poolSize
	p.worst = make([]float64, p.side*p.side)
	for _, c := range h.Cells {
		row, column, value := int(c.Row), int(c.Column), float64(c.Value)
		if min(row, column) < 0 || max(row, column) >= n {
			continue
		}
		worst := &p.worst[row/p.poolSize*p.side+column/p.poolSize]
		switch {
		case c.Failed:
			*worst = math.NaN()
		case !c.measured() || math.IsNaN(*worst):
		case *worst == 0 || (value < *worst) == h.HigherIsBetter:
			*worst = value
		}
	}
	return p
}

func (c Cell) measured() bool { return !c.Failed && c.Value > 0 && !math.IsInf(float64(c.Value), 0) }

// median is exact up to 65,536 cells, and taken from a fixed random sample of more.
func (h HeatMap) median() float64 {
	const sample = 1 << 16
	random := rand.New(rand.NewPCG(1, 1))
	var values []float64
	for i := range min(len(h.Cells), sample) {
		if len(h.Cells) > sample {
			i = random.IntN(len(h.Cells))
		}
		if h.Cells[i].measured() {
			values = append(values, float64(h.Cells[i].Value))
		}
	}
	return stats.Median(values)
}

func (p pooled) at(row, column int) float64 { return p.worst[row*p.side+column] }

// slowdown is how many times worse than normal a value is.
func (p pooled) slowdown(value float64) float64 {
	if p.HigherIsBetter {
		return p.Normal / value
	}
	return value / p.Normal
}

// valueAt is the inverse of slowdown.
func (p pooled) valueAt(slowdown float64) float64 {
	if p.HigherIsBetter {
		return p.Normal / slowdown
	}
	return p.Normal * slowdown
}

// label names a row or a column by its first member. It keeps the end of a long name, where hosts differ.
func (p pooled) label(i, columns int) string {
	name := []rune(Printable(p.Labels[i*p.poolSize]))
	if width(string(name)) <= columns {
		return string(name)
	}
	head, _ := cutAt(string(name), columns/2-1)
	tail := name[max(len(name)-columns, 0):]
	for width(head)+2+width(string(tail)) > columns {
		tail = tail[1:]
	}
	return head + ".." + string(tail)
}

func (p pooled) title() string {
	if p.Unit == "" {
		return p.Title
	}
	return p.Title + " (" + p.Unit + ")"
}

func (p pooled) note() string {
	note := "Rows send, columns receive."
	members, extreme := "hosts", "worst"
	if p.Traffic {
		members, extreme = "ranks", "busiest"
	}
	if p.poolSize > 1 {
		note += fmt.Sprintf(" Each pools %d %s, from the one named, and shows their %s pair.", p.poolSize, members, extreme)
	}
	return note
}
