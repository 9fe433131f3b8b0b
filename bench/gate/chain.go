//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/results"
)

// The chain is unchanged runs, one more than there are trials. A run that is slowed for real follows every fifth.
const plantEvery = 5

func unchangedRuns() []string { return numbered("unchanged-", *trials+1) }

// plantAfter returns the run that follows an unchanged one, and its slowdown in percent, or 0 if none does.
func plantAfter(i int) (name string, percent int) {
	if i%plantEvery != 0 || i >= *trials {
		return "", 0
	}
	percent = []int{30, 15}[i/plantEvery%2]
	return fmt.Sprintf("slowed-%d-after-%02d", percent, i), percent
}

func forecastChain() (usual, most time.Duration) {
	const report, calibration = 2 * time.Second, 20 * time.Second
	for i, name := range unchangedRuns() {
		usual += lacking([]string{name}) * (*budget + report)
		if planted, percent := plantAfter(i); percent > 0 {
			usual += lacking([]string{planted}) * (*budget + report)
		}
	}
	return usual + min(usual, calibration), usual + usual/10 + min(usual, calibration)
}

func runChain() error {
	run := func(out string) error { return measure(out, "--path", "shm,tcp", "--budget", budget.String()) }
	var percentPerRule float64
	for i, name := range unchangedRuns() {
		if err := keep(name, run); err != nil {
			return err
		}
		planted, percent := plantAfter(i)
		if percent == 0 {
			continue
		}
		err := keep(planted, func(out string) (err error) {
			if percentPerRule == 0 {
				if percentPerRule, err = calibrate(); err != nil {
					return err
				}
			}
			return withRules(int(float64(percent)/percentPerRule), func() error { return run(out) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// withRules makes every packet pass so many firewall rules that match nothing, as a careless upgrade might.
func withRules(rules int, work func() error) error {
	err := system(fmt.Sprintf(`{
		echo 'table inet planted { chain output { type filter hook output priority 0;'
		seq -f 'meta mark %%g drop' %d
		echo '}; }'
	} | nft -f -`, max(rules, 1)))
	if err != nil {
		return err
	}
	return errors.Join(work(), system("nft delete table inet planted"))
}

// calibrate returns by how many percent one rule slows TCP's latency. It tries twice, the second time near 22%.
func calibrate() (percentPerRule float64, err error) {
	const aim, fewest, most = 22, 20, 5000
	scratch, err := os.MkdirTemp("", "gate")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	rules := 500
	for _, round := range []string{"first", "second"} {
		plain, slowed := filepath.Join(scratch, round), filepath.Join(scratch, round+"-slowed")
		run := func(out string) error {
			return measure(out, "--path", "tcp", "--probe", "latency", "--sizes", "8", "--budget", "3s")
		}
		if err := errors.Join(run(plain), withRules(rules, func() error { return run(slowed) })); err != nil {
			return 0, err
		}
		c, err := compareFolders(plain, slowed, 1, compare.DefaultLimits())
		if err != nil {
			return 0, err
		}
		change := smallTCPLatency(c)
		fmt.Printf("%d firewall rules change TCP's latency by %s\n", rules, compare.Percent(change))
		percentPerRule = max(change, 1) / float64(rules)
		rules = min(max(int(aim/percentPerRule), fewest), most)
	}
	return percentPerRule, nil
}

// smallTCPLatency returns the change in TCP's latency at its smallest size, in percent.
func smallTCPLatency(c *compare.Comparison) float64 {
	for _, curve := range c.Curves {
		if curve.Path == results.PathTCP && curve.Probe == "latency" && !curve.Tail {
			return curve.Points[0].Change
		}
	}
	return math.NaN()
}

// compareFolders compares two results, with every time of the second multiplied by a factor.
func compareFolders(before, after string, factor float64, limits compare.Limits) (*compare.Comparison, error) {
	old, errOld := results.Load(before)
	now, errNew := results.Load(after)
	if err := errors.Join(errOld, errNew); err != nil {
		return nil, err
	}
	scale := func(d *time.Duration) { *d = time.Duration(float64(*d) * factor) }
	for _, p := range now.Points {
		for i := range p.Samples {
			scale(&p.Samples[i].Elapsed)
			for j := range p.Samples[i].Tail {
				scale(&p.Samples[i].Tail[j].Time)
			}
		}
	}
	return compare.Results(old, now, limits)
}
