//go:build linux

// Command check measures how often mpibench check is right about faults that are planted at random.
//
//	check run FIRST LAST   runs those trials that have no result yet, each in a fresh cluster
//	check score            judges every saved result again, with the code as it is now
//
// Trial numbers fix the faults and their victims. Of every three trials, one is healthy.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/lab/planted"
)

var (
	binary  = flag.String("mpibench", "bin/mpibench", "the `program` to test")
	folder  = flag.String("out", "bin/bench-check-results", "`folder` that keeps every trial's result")
	atOnce  = flag.Int("at-once", 2, "`number` of clusters that run side by side")
	cluster = planted.Cluster{Hosts: 8, Mbit: 100}
)

// record is what a trial planted, and how busy the machine was.
type record struct {
	Faults      []planted.Fault `json:"faults"`
	LoadAverage float64         `json:"load_average"`
}

const recordFile = "planted.json"

func main() {
	flag.Parse()
	first, _ := strconv.Atoi(flag.Arg(1))
	last, _ := strconv.Atoi(flag.Arg(2))
	err := errors.New("usage: check [flags] run FIRST LAST | score")
	switch flag.Arg(0) {
	case "run":
		err = runTrials(first, last)
	case "inside":
		err = trial(first)
	case "score":
		err = score()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func folderOf(n int) string { return filepath.Join(*folder, fmt.Sprintf("%03d", n)) }

func runTrials(first, last int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var trials errgroup.Group
	trials.SetLimit(*atOnce)
	for n := first; n <= last; n++ {
		if _, err := os.Stat(filepath.Join(folderOf(n), recordFile)); err == nil {
			continue
		}
		trials.Go(func() error {
			cmd := exec.Command("bash", lab.Source("internal/lab/cluster"), "-n", strconv.Itoa(cluster.Hosts), "-r", fmt.Sprint(cluster.Mbit, "mbit"),
				self, "-mpibench", *binary, "-out", *folder, "inside", strconv.Itoa(n))
			cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
			return errors.Join(os.RemoveAll(folderOf(n)), cmd.Run())
		})
	}
	return trials.Wait()
}

// codesOf takes each kind of fault in turn, and adds a second one to every other faulty trial.
func codesOf(n int, random *rand.Rand) []string {
	if n%3 == 0 {
		return nil
	}
	faulty := n - n/3 - 1
	codes := []string{planted.Codes[faulty%len(planted.Codes)]}
	for faulty%2 == 1 && len(codes) < 2 {
		if second := planted.Codes[random.IntN(len(planted.Codes))]; second != codes[0] {
			codes = append(codes, second)
		}
	}
	// The uplink comes first and the MTU next, since later faults are planted on the ports as they then are.
	early := []string{health.PathMTU, health.Oversubscribed}
	slices.SortStableFunc(codes, func(a, b string) int { return slices.Index(early, b) - slices.Index(early, a) })
	return codes
}

func trial(n int) error {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	draw := func() []int {
		hosts := random.Perm(cluster.Hosts)
		for i := range hosts {
			hosts[i]++
		}
		return hosts
	}
	var r record
	args := []string{"check", "--hosts", fmt.Sprintf("n[1-%d]", cluster.Hosts), "--out", folderOf(n)}
	order := draw()
	for i, code := range codesOf(n, random) {
		victims := order[2*i:]
		if code == health.Oversubscribed {
			victims = draw()
		}
		fault, err := cluster.Plant(code, victims, float64(3+random.IntN(5))/10)
		if err != nil {
			return err
		}
		r.Faults, args = append(r.Faults, fault), append(args, fault.Flags...)
	}
	cmd := exec.Command(*binary, args...)
	output, _ := cmd.CombinedOutput() // the exit code tells
	if code := cmd.ProcessState.ExitCode(); code != 0 && code != 1 {
		return fmt.Errorf("trial %d: exit %d\n%s", n, code, output)
	}
	load, _ := os.ReadFile("/proc/loadavg")
	_, _ = fmt.Fscan(strings.NewReader(string(load)), &r.LoadAverage)
	data, err := json.Marshal(r)
	fmt.Printf("trial %d: %s\n", n, data)
	return errors.Join(err, os.WriteFile(filepath.Join(folderOf(n), "output.txt"), output, 0o666),
		os.WriteFile(filepath.Join(folderOf(n), recordFile), data, 0o666))
}
