package results

import (
	"slices"
	"strings"
)

// StatisticMeanOverPairs is how osu_mbw_mr rates several pairs: all their messages over the mean of the
// senders' times. A run, like IMB, divides by the slowest sender's time, which is lower on uneven links.
const StatisticMeanOverPairs Statistic = "mean over pairs"

// OSUStatistic returns the statistic by which the OSU Micro-Benchmarks would report the series.
func (s Series) OSUStatistic() Statistic {
	if s.Unit == MessagesPerSecond && s.Ranks/2 != 1 {
		return StatisticMeanOverPairs
	}
	return StatisticMean
}

// AsOSU returns a copy of the result in which each point has its [Series.OSUStatistic], if its samples
// hold what that needs. Other points are left as they are.
func (r *Result) AsOSU() *Result {
	restated := *r
	restated.Points = slices.Clone(r.Points)
	for i := range restated.Points {
		p := &restated.Points[i]
		lacksMean := slices.ContainsFunc(p.Samples, func(s Sample) bool { return s.MeanElapsed <= 0 })
		if p.Statistic != StatisticMean || p.OSUStatistic() != StatisticMeanOverPairs || lacksMean {
			continue
		}
		p.Statistic, p.Samples = StatisticMeanOverPairs, slices.Clone(p.Samples)
		for j := range p.Samples {
			p.Samples[j].Elapsed = p.Samples[j].MeanElapsed
		}
	}
	return &restated
}

// correctStatistics relabels the imports of osu_mbw_mr that were saved with the statistic of a run.
func (r *Result) correctStatistics() {
	for i, p := range r.Points {
		base, _, _ := strings.Cut(string(p.Statistic), ",") // qualifiers follow a comma
		if p.Origin.Tool == "osu" && Statistic(base) == StatisticMean {
			r.Points[i].Statistic = p.OSUStatistic() + p.Statistic[len(base):]
		}
	}
}
