package results

import (
	"os"
	"slices"
	"testing"
	"time"
)

func TestEarlyImportsOfOSUsPairsAreRelabelled(t *testing.T) {
	file, err := os.Open("testdata/osu-pairs-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	r, err := Read(file)
	if err != nil {
		t.Fatal(err)
	}
	var got []Statistic
	for _, p := range r.Points {
		got = append(got, p.Statistic)
	}
	if want := []Statistic{"mean over pairs", "mean over pairs, window of 32", "mean"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAsOSUDividesByTheMeanOfTheSenders(t *testing.T) {
	point := func(mean time.Duration) Point {
		return Point{
			Series:   Series{Ranks: 4, Unit: MessagesPerSecond, Statistic: StatisticMean},
			Messages: 100, Samples: []Sample{{Iterations: 10, Elapsed: time.Second, MeanElapsed: mean}},
		}
	}
	run := &Result{Points: []Point{point(time.Second / 2), point(0)}}
	restated := run.AsOSU()
	for name, c := range map[string]struct {
		point     Point
		statistic Statistic
		value     float64
	}{
		"restated":         {restated.Points[0], StatisticMeanOverPairs, 2000},
		"without the mean": {restated.Points[1], StatisticMean, 1000},
		"the original":     {run.Points[0], StatisticMean, 1000},
	} {
		if got := c.point.Values()[0]; got != c.value || c.point.Statistic != c.statistic {
			t.Errorf("%s: got %g by %q, want %g by %q", name, got, c.point.Statistic, c.value, c.statistic)
		}
	}
}
