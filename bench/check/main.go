//go:build linux

// Command check measures how often mpibench check is right about faults that are planted at random.
//
//	check run FIRST LAST   runs those trials that have no result yet, each in a fresh cluster
//	check score            judges every saved result again, with the code as it is now
//
// Trial numbers fix the faults and their victims. Up to 100 the network is flat, and one trial in five is sound.
// From 101 it is routed, and every other trial is sound.
package main

import (
	"bytes"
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
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/lab/planted"
	"github.com/mpibench/mpibench/internal/store"
)

var (
	binary  = flag.String("mpibench", "bin/mpibench", "the `program` to test")
	folder  = flag.String("out", "bin/bench-check-results", "`folder` that keeps every trial's result")
	atOnce  = flag.Int("at-once", 6, "`number` of clusters that run side by side")
	cluster = planted.Cluster{Hosts: 6, Mbit: 100, Networks: 1}
)

// record is what a trial planted, and how busy the machine was.
type record struct {
	Faults   []planted.Fault `json:"faults"`
	Networks int             `json:"networks"`
	// Routed describes a leaf-spine network.
	Routed      string  `json:"routed,omitempty"`
	ExitCode    int     `json:"exit_code"`
	LoadAverage float64 `json:"load_average"`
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
			cmd := exec.Command("bash", lab.Source("internal/lab/cluster"), "-n", strconv.Itoa(hostsOf(n)), "-r",
				fmt.Sprint(cluster.Mbit, "mbit"),
				self, "-mpibench", *binary, "-out", *folder, "inside", strconv.Itoa(n))
			cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
			return errors.Join(os.RemoveAll(folderOf(n)), cmd.Run())
		})
	}
	return trials.Wait()
}

func hostsOf(n int) int {
	if n < firstRouted {
		return cluster.Hosts
	}
	s, _ := networkOf(n)
	return s.hosts
}

// kindsOf takes each kind of fault in turn, and adds a second one to every other faulty trial.
func kindsOf(n int, random *rand.Rand) []planted.Kind {
	if n%5 == 0 {
		return nil
	}
	faulty, count := n-n/5-1, len(planted.Kinds)
	chosen := []int{faulty % count}
	for (faulty+faulty/count)%2 == 1 && len(chosen) < 2 && !planted.Kinds[chosen[0]].Alone {
		if second := random.IntN(count); second != chosen[0] && !planted.Kinds[second].Alone {
			chosen = append(chosen, second)
		}
	}
	slices.Sort(chosen)
	var kinds []planted.Kind
	for _, i := range chosen {
		kinds = append(kinds, planted.Kinds[i])
	}
	return kinds
}

// plant plants a trial's faults. One trial in four has a second network, as does any whose fault needs one.
func plant(n int) (r record, err error) {
	if n >= firstRouted {
		return plantRouted(n)
	}
	random := rand.New(rand.NewPCG(uint64(n), 0))
	kinds := kindsOf(n, random)
	if random.IntN(4) == 0 || slices.ContainsFunc(kinds, func(k planted.Kind) bool { return k.TwoNetworks }) {
		if err := cluster.AddNetwork(); err != nil {
			return r, err
		}
	}
	r.Networks = cluster.Networks
	victims := random.Perm(cluster.Hosts)
	for i := range victims {
		victims[i]++
	}
	for _, kind := range kinds {
		at := planted.Site{Victims: victims, Network: random.IntN(cluster.Networks),
			Share: float64(3+random.IntN(5)) / 10}
		if kind.TwoNetworks {
			at.Network = 1
		}
		fault, err := cluster.Plant(kind.Name, at)
		if err != nil {
			return r, err
		}
		r.Faults, victims = append(r.Faults, fault), victims[kind.Victims(cluster.Hosts):]
	}
	return r, nil
}

func trial(n int) error {
	cluster.Hosts = hostsOf(n)
	r, err := plant(n)
	if err != nil {
		return err
	}
	// Starting MPI would take as much CPU as all the rest.
	args := []string{"check", "--hosts", fmt.Sprintf("n[1-%d]", cluster.Hosts), "--out", folderOf(n), "--skip",
		"mpi-hello"}
	for _, fault := range r.Faults {
		args = append(args, fault.Flags...)
	}
	var output bytes.Buffer
	cmd := exec.Command(*binary, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{}, 1)
	go func() {
		_ = cmd.Wait() // the exit code tells
		ended <- struct{}{}
	}()
	for len(ended) == 0 && !hasResult(n) {
		time.Sleep(50 * time.Millisecond)
	}
	for _, fault := range r.Faults {
		if err := fault.Begin(); err != nil {
			return err
		}
	}
	<-ended
	if !hasResult(n) {
		return fmt.Errorf("trial %d: %v\n%s", n, cmd.ProcessState, &output)
	}
	r.ExitCode = cmd.ProcessState.ExitCode()
	load, _ := os.ReadFile("/proc/loadavg")
	_, _ = fmt.Fscan(bytes.NewReader(load), &r.LoadAverage)
	data, err := json.Marshal(r)
	fmt.Printf("trial %d: %s\n", n, data)
	return errors.Join(err, os.WriteFile(filepath.Join(folderOf(n), "output.txt"), output.Bytes(), 0o666),
		os.WriteFile(filepath.Join(folderOf(n), recordFile), data, 0o666))
}

func hasResult(n int) bool {
	_, err := os.Stat(filepath.Join(folderOf(n), store.ResultFile))
	return err == nil
}
