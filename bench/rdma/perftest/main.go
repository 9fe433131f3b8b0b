//go:build linux

// Command perftest runs mpibench beside perftest between the lab guest's two devices, and prints
// each ratio against its target. "make bench-rdma-perftest" builds it and runs it in the guest.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/bench/internal/rounds"
)

var (
	binary  = flag.String("mpibench", "bin/mpibench", "the `program` to measure")
	only    = flag.String("rows", "", "measure only the `group` latency or bandwidth")
	count   = flag.Int("rounds", 7, "interleaved rounds")
	verbose = flag.Bool("v", false, "print every run's figures")
)

// contest is probes at one size, each against the perftest program that measures the same.
type contest struct {
	name             string
	size             int
	probes, programs []string
	// The budget and the iterations give each of the contenders about the same time.
	budget     string
	iterations int
	jumpy      bool
	ratio      rounds.Ratio
}

var contests = []contest{
	{
		name: "latency", size: 8, budget: "3s", iterations: 8000, jumpy: true,
		probes: []string{"latency", "write-latency"}, programs: []string{"ib_send_lat", "ib_write_lat"},
		ratio: rounds.Ratio{Unit: "us", Target: rounds.Target{AtMost: 1.05}},
	},
	{
		name: "bandwidth", size: 64 << 10, budget: "5s", iterations: 640,
		probes: []string{"bandwidth", "write-bandwidth"}, programs: []string{"ib_send_bw", "ib_write_bw"},
		ratio: rounds.Ratio{Unit: "MB/s", HigherIsBetter: true, Target: rounds.Target{AtLeast: 0.9}},
	},
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func run() error {
	log := io.Discard
	if *verbose {
		log = os.Stderr
	}
	var rows []rounds.Row
	for _, c := range contests {
		if *only != "" && *only != c.name {
			continue
		}
		measured, err := c.group().Measure(*count, log)
		if err != nil {
			return err
		}
		rows = append(rows, measured...)
	}
	if rows == nil {
		return fmt.Errorf("-rows must be latency or bandwidth, not %q", *only)
	}
	fmt.Print("\nSoft-RoCE under emulation. Ratios are medians of interleaved rounds, in one boot.\n\n")
	return rounds.WriteTable(os.Stdout, rows)
}

func (c contest) group() rounds.Group {
	ours := rounds.Contender{Name: "mpibench", Run: func() (rounds.Figures, error) {
		return rounds.Mpibench(*binary, "run", "--path", "rdma", "--device", "rxe0,rxe1", "--cpus", "0,1",
			"--probe", strings.Join(c.probes, ","), "--sizes", strconv.Itoa(c.size), "--budget", c.budget)
	}}
	g := rounds.Group{Name: c.name, Jumpy: c.jumpy, Contenders: []rounds.Contender{ours}}
	for i, program := range c.programs {
		ratio := c.ratio
		ratio.Figure, ratio.Subject, ratio.Peers = rounds.Name(c.probes[i], c.size), "mpibench", []string{program}
		g.Ratios = append(g.Ratios, ratio)
		g.Contenders = append(g.Contenders, rounds.Contender{Name: program, Run: func() (rounds.Figures, error) {
			mean, err := perftest(program, c.size, c.iterations)
			return rounds.Figures{ratio.Figure: mean}, err
		}})
	}
	return g
}
