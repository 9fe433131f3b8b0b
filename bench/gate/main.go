//go:build linux

// Command gate measures how often mpibench compare is right, on fresh runs.
//
//	gate [flags] STEP...
//
//	shaped       slows one host of eight by 7%, in clusters of namespaces
//	chain        runs the regression scenario again and again on shared memory and TCP, and slows some runs
//	interleaved  compares latency with itself, by run --versus --until-settled
//	score        judges what is kept, and exits 1 unless every target is met
//
// A step makes only the runs that the folder lacks.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	binary = flag.String("mpibench", "bin/mpibench", "the `program` to test")
	folder = flag.String("out", "mpibench-results/bench-gate", "`folder` that keeps every run")
	trials = flag.Int("trials", fullTrials, "`number` of trials of each kind; fewer only try the benchmark out")
	budget = flag.Duration("budget", time.Minute, "`time` for each side on shared memory and TCP")
	atOnce = flag.Int("at-once", 2, "`number` of shaped clusters that run side by side")

	congestion = flag.String("congestion", "", "TCP's congestion control `algorithm` on the loopback, if not the host's")
)

const fullTrials = 20

// step is one part of the benchmark.
type step struct {
	run func() error
	// usual and most are how long the runs that are lacking will take.
	forecast func() (usual, most time.Duration)
}

var steps = map[string]step{
	"shaped":      {runShaped, forecastShaped},
	"chain":       {func() error { return inOwnNetwork("chain") }, forecastChain},
	"interleaved": {func() error { return inOwnNetwork("interleaved") }, forecastInterleaved},
	"score":       {score, func() (_, _ time.Duration) { return 5 * time.Second, 5 * time.Second }},
}

func main() {
	flag.Parse()
	if err := dispatch(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "gate:", err)
		os.Exit(1)
	}
}

func dispatch(names []string) error {
	if len(names) == 2 && names[0] == "inside" {
		return inside(names[1])
	}
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return steps[name].run == nil }) {
		return errors.New("give steps from shaped, chain, interleaved and score")
	}
	var total time.Duration
	for _, name := range names {
		usual, most := steps[name].forecast()
		total += usual
		fmt.Printf("%-12s about %.1f min, and %.1f at most\n", name, usual.Minutes(), most.Minutes())
	}
	fmt.Printf("%-12s about %.0f min\n\n", "in all", total.Minutes())
	if err := os.MkdirAll(*folder, 0o777); err != nil {
		return err
	}
	for _, name := range names {
		if err := steps[name].run(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// inside does the part of a step that runs in namespaces of its own.
func inside(what string) error {
	if strings.HasPrefix(what, shapedPrefix) {
		return shapedTrial(what)
	}
	if err := system("ip link set lo up"); err != nil {
		return err
	}
	if *congestion != "" { // the setting belongs to this network namespace
		if err := os.WriteFile("/proc/sys/net/ipv4/tcp_congestion_control", []byte(*congestion), 0); err != nil {
			return fmt.Errorf("-congestion %s: %w; see net.ipv4.tcp_allowed_congestion_control", *congestion, err)
		}
	}
	if what == "chain" {
		return runChain()
	}
	return runInterleaved()
}

// again runs this program under a wrapper, to do something inside.
func again(what string, wrapper ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := append(wrapper, self)
	flag.Visit(func(f *flag.Flag) { args = append(args, "-"+f.Name, f.Value.String()) })
	cmd := exec.Command(args[0], append(args[1:], "inside", what)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

// inOwnNetwork gives a step a loopback of its own, so that what it plants touches nothing else.
func inOwnNetwork(what string) error { return again(what, "unshare", "--net") }

func system(script string) error {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Env = append(os.Environ(), "PATH="+os.Getenv("PATH")+":/usr/sbin")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%.100s: %w: %s", script, err, output)
	}
	return nil
}

func pathOf(name string) string { return filepath.Join(*folder, name) }

func isKept(name string) bool {
	_, err := os.Stat(pathOf(name))
	return err == nil
}

// lacking counts the names that are not kept.
func lacking(names []string) time.Duration {
	return time.Duration(len(slices.DeleteFunc(slices.Clone(names), isKept)))
}

// numbered returns a name for each of so many trials.
func numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("%s%02d", prefix, i))
	}
	return names
}

// keep has fill write a folder, which takes its name only once it is whole. It does nothing if that is kept already.
func keep(name string, fill func(part string) error) error {
	if isKept(name) {
		return nil
	}
	start, part := time.Now(), pathOf(name+".part")
	if err := errors.Join(os.RemoveAll(part), fill(part)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	fmt.Printf("%s took %v\n", name, time.Since(start).Round(time.Second))
	return os.Rename(part, pathOf(name))
}

// measure runs the regression scenario. A verdict of regression is no error.
func measure(out string, flags ...string) error {
	cmd := exec.Command(*binary, append([]string{"run", "regression", "--out", out}, flags...)...)
	if output, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}
