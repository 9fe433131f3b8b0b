// Command kubernetes measures how long mpibench takes to start on 8 nodes of internal/lab/kube, against 2.
// It fails if that is more than twice as long.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/mpibench/mpibench/bench/internal/rounds"
	"github.com/mpibench/mpibench/results"
)

var (
	binary = flag.String("mpibench", "bin/mpibench", "the `program` to measure")
	count  = flag.Int("rounds", 5, "`number` of runs on each number of nodes")
)

const figure = "Start-up"

func main() {
	flag.Parse()
	if err := measure(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func measure() error {
	if os.Getenv("LAB_DIR") == "" {
		return errors.New("run it through make bench-kubernetes")
	}
	on := func(nodes int) rounds.Contender {
		run := func() (rounds.Figures, error) { return startUp(nodes) }
		return rounds.Contender{Name: fmt.Sprint(nodes, " nodes"), Run: run}
	}
	many, few := on(8), on(2)
	group := rounds.Group{Name: "kubernetes", Contenders: []rounds.Contender{many, few}, Ratios: []rounds.Ratio{
		{Figure: figure, Unit: "s", Subject: many.Name, Peers: []string{few.Name}, Target: rounds.Target{AtMost: 2}},
	}}
	// A node's first pod is slower than later ones, and so is kubectl's first call.
	if _, err := many.Run(); err != nil {
		return err
	}
	rows, err := group.Measure(*count, os.Stderr)
	if err != nil {
		return err
	}
	if err := rounds.WriteTable(os.Stdout, rows); err != nil {
		return err
	}
	if !rows[0].Met() {
		return errors.New("the target was missed")
	}
	return nil
}

// startUp times a run until every node has answered and the network is chosen.
func startUp(nodes int) (rounds.Figures, error) {
	folder, err := os.MkdirTemp(os.Getenv("LAB_DIR"), "")
	if err != nil {
		return nil, err
	}
	// The nodes share this machine's CPUs, so they are given time to clear away the previous run's pods.
	time.Sleep(3 * time.Second)
	began := time.Now()
	_, err = rounds.Output(*binary, "run", "--launcher", "kubernetes", "--image", "localhost/mpibench:latest",
		"--hosts", fmt.Sprintf("n[1-%d]", nodes), "--timeout", "1m", "--out", folder,
		"--probe", "allreduce", "--sizes", "8", "--iterations", "10", "--repeats", "1", "--budget", "1s")
	if err != nil {
		return nil, err
	}
	r, err := results.Load(folder)
	if err != nil {
		return nil, err
	}
	if !r.Complete || len(r.Points) != 1 || r.Points[0].Hosts != nodes {
		return nil, fmt.Errorf("the allreduce did not run on %d nodes", nodes)
	}
	return rounds.Figures{figure: r.Launches[0].Started.Sub(began).Seconds()}, nil
}
