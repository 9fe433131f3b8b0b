//go:build linux

// Command cluster measures mpibench from the login host of internal/lab/cluster, and fails if a target is missed.
//
//	cluster link MBIT        the quick scenario on two hosts whose links are shaped to that rate
//	cluster scale HOSTS...   an 8 B allreduce through ssh on each number of hosts
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/mpibench/mpibench/results"
)

var (
	binary = flag.String("mpibench", "bin/mpibench", "the `program` to measure")
	rounds = flag.Int("rounds", 3, "`number` of runs on each number of hosts")
)

func main() {
	flag.Parse()
	if err := dispatch(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func dispatch(args []string) error {
	usage := errors.New("usage, inside internal/lab/cluster: cluster [flags] link MBIT | scale HOSTS HOSTS [HOSTS]")
	if len(args) < 2 || os.Getenv("LAB_DIR") == "" {
		return usage
	}
	var numbers []int
	for _, arg := range args[1:] {
		n, err := strconv.Atoi(arg)
		if err != nil {
			return usage
		}
		numbers = append(numbers, n)
	}
	switch args[0] {
	case "link":
		return link(numbers[0])
	case "scale":
		return scale(numbers)
	}
	return usage
}

// run is a finished mpibench run.
type run struct {
	*results.Result
	began time.Time
	took  time.Duration
	// megabytes is the coordinator's peak memory.
	megabytes float64
}

func mpibench(hosts int, args ...string) (run, error) {
	folder, err := os.MkdirTemp(os.Getenv("LAB_DIR"), "")
	if err != nil {
		return run{}, err
	}
	cmd := exec.Command(*binary, "run", "--hosts", fmt.Sprintf("n[1-%d]", hosts), "--out", folder)
	cmd.Args = append(cmd.Args, args...)
	r := run{began: time.Now()}
	if output, err := cmd.CombinedOutput(); err != nil {
		return r, fmt.Errorf("%v: %w\n%s", cmd, err, output)
	}
	r.took = time.Since(r.began)
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		r.megabytes = float64(usage.Maxrss) * 1024 / 1e6
	}
	result, err := results.Load(folder)
	r.Result = result
	return r, err
}
