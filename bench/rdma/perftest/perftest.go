//go:build linux

package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/mpibench/mpibench/bench/internal/rounds"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/read/benchlog"
)

// perftest returns a program's average latency in us, or its average bandwidth in MB/s.
func perftest(program string, size, iterations int) (float64, error) {
	text, err := rounds.Output(lab.Source("internal/lab/guest/perftest"),
		program, "-s", strconv.Itoa(size), "-n", strconv.Itoa(iterations))
	if err != nil {
		return 0, err
	}
	reader := benchlog.New(benchlog.Options{})
	if err := reader.Import(context.Background(), program, text); err != nil {
		return 0, err
	}
	figures := map[string]float64{}
	for _, point := range reader.Result().Points {
		figures[point.Probe] = point.Samples[0].Reported
	}
	// A latency's plain name is its median, where mpibench's figure is a mean.
	for _, name := range []string{program + "-avg", program} {
		if figure, ok := figures[name]; ok {
			return figure, nil
		}
	}
	return 0, fmt.Errorf("no figure in:\n%s", text)
}
