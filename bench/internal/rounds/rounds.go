// Package rounds compares programs on a machine whose speed drifts. Contenders take turns in
// interleaved rounds, and only ratios within one round count.
package rounds

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
)

// Figures are what one run measured, by name.
type Figures map[string]float64

// Contender is a program to compare. Run starts it afresh.
type Contender struct {
	Name string
	Run  func() (Figures, error)
}

// Ratio is one row of the table: the subject's figure over that of the best of its peers.
type Ratio struct {
	Figure, Unit   string
	HigherIsBetter bool
	// Subject and Peers name contenders.
	Subject string
	Peers   []string
	Target  Target
}

// Group is contenders that take turns, and the ratios between them.
type Group struct {
	Name       string
	Contenders []Contender
	Ratios     []Ratio
	// Jumpy groups get three times the rounds. Their figures jump severalfold when a hypervisor moves the CPUs.
	Jumpy bool
	// Lacks says why the group cannot be measured on this machine, if it cannot.
	Lacks error
}

// Target bounds a ratio. A bound of zero is none.
type Target struct{ AtLeast, AtMost float64 }

// Within is the target of agreeing to a share, such as 0.1.
func Within(share float64) Target { return Target{1 - share, 1 + share} }

// Row is a measured ratio.
type Row struct {
	Ratio
	// Peer is the one against which the subject did worst.
	Peer string
	// Own and Theirs are the medians of the two contenders' figures.
	Own, Theirs float64
	// Median, Low and High summarise the rounds' ratios.
	Median, Low, High float64
	Rounds            int
}

// Met reports whether the median ratio is on target.
func (r Row) Met() bool {
	return r.Median >= r.Target.AtLeast && (r.Target.AtMost == 0 || r.Median <= r.Target.AtMost)
}

// Measure runs every contender once in each round, and writes each run's figures to log.
// Each round starts with another contender, so that no contender always runs first.
func (g Group) Measure(rounds int, log io.Writer) ([]Row, error) {
	if g.Jumpy {
		rounds *= 3
	}
	runs := map[string][]Figures{}
	for round := range rounds {
		for turn := range g.Contenders {
			c := g.Contenders[(round+turn)%len(g.Contenders)]
			figures, err := c.Run()
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", g.Name, c.Name, err)
			}
			fmt.Fprintf(log, "%s, round %d, %s: %v\n", g.Name, round+1, c.Name, figures)
			runs[c.Name] = append(runs[c.Name], figures)
		}
	}
	rows := make([]Row, len(g.Ratios))
	for i, ratio := range g.Ratios {
		for _, peer := range ratio.Peers {
			row, err := ratio.against(peer, runs)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", g.Name, err)
			}
			if rows[i].Peer == "" || (row.Median < rows[i].Median) == ratio.HigherIsBetter {
				rows[i] = row
			}
		}
	}
	return rows, nil
}

func (r Ratio) against(peer string, runs map[string][]Figures) (Row, error) {
	own, err := r.series(r.Subject, runs)
	if err != nil {
		return Row{}, err
	}
	theirs, err := r.series(peer, runs)
	if err != nil {
		return Row{}, err
	}
	ratios := make([]float64, len(own))
	for i := range ratios {
		ratios[i] = own[i] / theirs[i]
	}
	return Row{
		Ratio: r, Peer: peer, Own: stats.Median(own), Theirs: stats.Median(theirs),
		Median: stats.Median(ratios), Low: slices.Min(ratios), High: slices.Max(ratios), Rounds: len(ratios),
	}, nil
}

func (r Ratio) series(contender string, runs map[string][]Figures) ([]float64, error) {
	var values []float64
	for _, figures := range runs[contender] {
		if value := figures[r.Figure]; value > 0 && !math.IsInf(value, 0) {
			values = append(values, value)
		}
	}
	if len(values) == 0 || len(values) < len(runs[contender]) {
		return nil, fmt.Errorf("%s did not give %q in every round", contender, r.Figure)
	}
	return values, nil
}
