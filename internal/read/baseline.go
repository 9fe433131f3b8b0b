package read

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/mpibench/mpibench/results"
)

// maxBaseline is how many results of a history make a baseline. More would add little, and be less like today's.
const maxBaseline = 20

// Baseline reads the result at a path, or else the latest complete results in a folder of them, newest first.
// If there is a result that they are to be compared with, it may be in that folder, and later ones do not count.
// Tell is told of each entry that cannot be read.
func Baseline(path string, next *results.Result, tell func(...string)) ([]*results.Result, error) {
	if !IsHistory(path) {
		return Results(path)
	}
	history, err := LoadHistory(path, nil)
	if err != nil {
		return nil, err
	}
	tell(history.LeftOut...)
	olds := slices.DeleteFunc(history.Results, func(r *results.Result) bool {
		return !r.Complete || next != nil && !isEarlier(r, next)
	})
	if len(olds) == 0 {
		return nil, fmt.Errorf("%s holds no earlier run or log that is complete; name one result, "+
			"or see the trend of checks with 'mpibench report'", path)
	}
	slices.SortStableFunc(olds, func(a, b *results.Result) int { return b.Started.Compare(a.Started) })
	olds = olds[:min(len(olds), maxBaseline)]
	for i, old := range olds { // a history keeps no tails
		if olds[i], err = Result(old.Location); err != nil {
			return nil, err
		}
		olds[i].Started = old.Started
	}
	return olds, nil
}

func isEarlier(r, next *results.Result) bool {
	one, errOne := os.Stat(r.Location)
	other, errOther := os.Stat(next.Location)
	if errOne == nil && errOther == nil && os.SameFile(one, other) {
		return false
	}
	if !next.Started.IsZero() {
		return r.Started.Before(next.Started)
	}
	return !r.Started.After(cmp.Or(dateInName(next.Name), r.Started)) // a name gives only the day
}
