package results

import (
	"cmp"
	"slices"
)

// Curve is the points of one series, by rising size. It includes skipped points.
type Curve struct {
	Series
	Points []Point
}

// Curves groups the result's points, in the order that each series first appears.
func (r *Result) Curves() []Curve {
	var curves []Curve
	index := map[Series]int{}
	for _, p := range r.Points {
		i, seen := index[p.Series]
		if !seen {
			i = len(curves)
			index[p.Series] = i
			curves = append(curves, Curve{Series: p.Series})
		}
		curves[i].Points = append(curves[i].Points, p)
	}
	for _, c := range curves {
		slices.SortStableFunc(c.Points, func(a, b Point) int { return cmp.Compare(a.Size, b.Size) })
	}
	return curves
}
