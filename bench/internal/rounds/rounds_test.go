package rounds

import (
	"io"
	"slices"
	"strings"
	"testing"
)

// scripted gives one of the values in each round, and notes its turns.
func scripted(name string, turns *[]string, values ...float64) Contender {
	return Contender{name, func() (Figures, error) {
		*turns = append(*turns, name)
		value := values[0]
		values = values[1:]
		return Figures{"x": value}, nil
	}}
}

func TestRatiosArePairedAndAgainstTheBestPeer(t *testing.T) {
	var turns []string
	peers := []string{"b", "c"}
	rows, err := Group{
		Contenders: []Contender{scripted("a", &turns, 1, 10, 4), scripted("b", &turns, 2, 20, 1), scripted("c", &turns, 4, 40, 16)},
		Ratios: []Ratio{
			{Figure: "x", Unit: "us", Subject: "a", Peers: peers, Target: Target{AtMost: 0.7}},
			{Figure: "x", Subject: "a", Peers: peers, HigherIsBetter: true, Target: Within(0.1)},
		},
	}.Measure(3, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if want := strings.Fields("a b c b c a c a b"); !slices.Equal(turns, want) {
		t.Errorf("turns %v, want %v", turns, want)
	}
	var table strings.Builder
	if err := WriteTable(&table, rows); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"| a | b | 4.00 / 2.00 us | 0.50 | 0.50-4.00 | 3 | at most 0.70: met |", // the medians' ratio would be 2
		"| a | c | 4.00 / 16.0 | 0.25 | 0.25-0.25 | 3 | 0.90 to 1.10: MISSED |",
	} {
		if !strings.Contains(strings.Join(strings.Fields(table.String()), " "), want) {
			t.Errorf("no row %q in\n%s", want, &table)
		}
	}
}

func TestAMissingFigureIsAnError(t *testing.T) {
	var turns []string
	_, err := Group{
		Contenders: []Contender{scripted("a", &turns, 1, 1), scripted("b", &turns, 1, 0)},
		Ratios:     []Ratio{{Figure: "x", Subject: "a", Peers: []string{"b"}}},
	}.Measure(2, io.Discard)
	if err == nil || !strings.Contains(err.Error(), `b did not give "x"`) {
		t.Errorf("got %v", err)
	}
}
