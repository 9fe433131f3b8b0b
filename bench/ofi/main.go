//go:build linux

// Command ofi measures the ofi path from the login host of internal/lab/cluster, and fails if a target is missed.
//
//	ofi latency     8 B latency beside fi_pingpong's, over shm and tcp on this host
//	ofi link MBIT   bandwidth over tcp between two hosts whose links are shaped to that rate
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mpibench/mpibench/bench/internal/rounds"
	"github.com/mpibench/mpibench/internal/base/sys"
)

var (
	binary  = flag.String("mpibench", "bin/mpibench", "the `program` to measure")
	count   = flag.Int("rounds", 7, "`number` of interleaved rounds")
	verbose = flag.Bool("v", false, "print every run")
)

func main() {
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	// fi_pingpong listens on every address, so it runs only where no outside network reaches.
	usage := errors.New("usage, inside internal/lab/cluster: ofi [flags] latency | link MBIT")
	switch {
	case os.Getenv("LAB_DIR") == "":
		return usage
	case slices.Equal(args, []string{"latency"}):
		cpus := sys.AllowedCPUs()
		if len(cpus) < 2 {
			return errors.New("two CPUs are needed")
		}
		pair := [2]string{strconv.Itoa(cpus[0]), strconv.Itoa(cpus[1])}
		return measure(*count, latency("shm", 200_000, pair), latency("tcp", 15_000, pair))
	case len(args) == 2 && args[0] == "link":
		mbit, err := strconv.Atoi(args[1])
		if err != nil {
			return usage
		}
		return measure(1, link(mbit))
	}
	return usage
}

func measure(count int, groups ...rounds.Group) error {
	log := io.Discard
	if *verbose {
		log = os.Stderr
	}
	var all []rounds.Row
	for _, g := range groups {
		rows, err := g.Measure(count, log)
		if err != nil {
			return err
		}
		all = append(all, rows...)
	}
	if err := rounds.WriteTable(os.Stdout, all); err != nil {
		return err
	}
	if slices.ContainsFunc(all, func(row rounds.Row) bool { return !row.Met() }) {
		return errors.New("a target was missed")
	}
	return nil
}

// latency has both programs time the same number of tagged round trips, on the same CPUs.
func latency(provider string, iterations int, cpus [2]string) rounds.Group {
	figure, ours := rounds.Name("latency", 8), "ofi over "+provider
	return rounds.Group{
		Name: provider,
		Contenders: []rounds.Contender{
			{Name: ours, Run: func() (rounds.Figures, error) {
				return rounds.Mpibench(*binary, "run", "--path", "ofi", "--provider", provider, "--probe", "latency",
					"--sizes", "8", "--iterations", strconv.Itoa(iterations), "--cpus", cpus[0]+","+cpus[1])
			}},
			{Name: "fi_pingpong", Run: func() (rounds.Figures, error) {
				microseconds, err := pingPong(provider, iterations, cpus)
				return rounds.Figures{figure: microseconds}, err
			}},
		},
		Ratios: []rounds.Ratio{{
			Figure: figure, Unit: "us", Subject: ours, Peers: []string{"fi_pingpong"}, Target: rounds.Target{AtMost: 1.05},
		}},
	}
}

// pingPongLine ends in MB/s, microseconds for each message, and millions of messages a second.
var pingPongLine = regexp.MustCompile(`(?m)^8 .* ([\d.]+) +[\d.]+ +[\d.]+\s*$`)

// nextPort gives each server a port of its own, since a port stays taken for a while after its use.
var nextPort = 20000

// pingPong works the latency out from the rate, which has more digits at a short latency than the time has.
func pingPong(provider string, iterations int, cpus [2]string) (microseconds float64, err error) {
	nextPort++
	port := strconv.Itoa(nextPort)
	options := []string{"-p", provider, "-e", "rdm", "-m", "tagged", "-S", "8", "-I", strconv.Itoa(iterations)}
	if provider == "tcp" {
		options = append(options, "-d", "lo")
	}
	served := make(chan error, 1)
	go func() {
		_, err := rounds.Output(slices.Concat([]string{"taskset", "-c", cpus[1], "fi_pingpong", "-B", port}, options)...)
		served <- err
	}()
	for listening := ""; listening == ""; time.Sleep(20 * time.Millisecond) {
		listening, err = rounds.Output("ss", "-Hltn", "sport = "+port)
		if err != nil {
			return 0, err
		}
		if len(served) > 0 {
			return 0, errors.Join(errors.New("the server ended early"), <-served)
		}
	}
	client := slices.Concat([]string{"taskset", "-c", cpus[0], "fi_pingpong", "-P", port}, options, []string{"127.0.0.1"})
	text, err := rounds.Output(client...)
	if err := errors.Join(err, <-served); err != nil {
		return 0, err
	}
	match := pingPongLine.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("fi_pingpong printed no figure:\n%s", text)
	}
	megabytesPerSecond, err := strconv.ParseFloat(match[1], 64)
	return 8 / megabytesPerSecond, err
}

// link compares bandwidth with what the shaper lets through.
func link(mbit int) rounds.Group {
	// payloadShare is TCP's payload, with timestamps, in a full Ethernet frame as the shaper counts it.
	const payloadShare = 1448.0 / 1514
	const ours = "ofi over tcp"
	g, shaper := rounds.Group{Name: "link"}, fmt.Sprintf("a link of %d Mbit/s", mbit)
	carried := rounds.Figures{}
	var sizes []string
	for _, size := range []int{64 << 10, 1 << 20} {
		figure := rounds.Name("bandwidth", size)
		carried[figure], sizes = float64(mbit)/8*payloadShare, append(sizes, strconv.Itoa(size))
		g.Ratios = append(g.Ratios, rounds.Ratio{
			Figure: figure, Unit: "MB/s", HigherIsBetter: true, Subject: ours, Peers: []string{shaper},
			Target: rounds.Within(0.03),
		})
	}
	g.Contenders = []rounds.Contender{
		{Name: ours, Run: func() (rounds.Figures, error) {
			return rounds.Mpibench(*binary, "run", "--hosts", "n1,n2", "--path", "ofi", "--provider", "tcp",
				"--probe", "bandwidth", "--sizes", strings.Join(sizes, ","), "--budget", "6s")
		}},
		{Name: shaper, Run: func() (rounds.Figures, error) { return carried, nil }},
	}
	return g
}
