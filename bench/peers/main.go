//go:build linux

// Command peers runs mpibench beside other benchmarks, and prints each ratio against its target.
// "make bench" builds and runs it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/mpibench/mpibench/bench/internal/rounds"
)

var (
	programs = flag.String("bin", "bin", "the `folder` with mpibench and the builds of peer.c")
	conda    = flag.String("conda", "", "measure the MPI libraries in this `folder` of conda environments, in place of Debian's")
	only     = flag.String("rows", "", "measure only the groups of rows that match this `regexp`")
	count    = flag.Int("rounds", 7, "interleaved rounds")
	verbose  = flag.Bool("v", false, "print every run's figures")
)

func main() {
	flag.Parse()
	if err := isolated(run); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func run() error {
	cpus, err := twoCores()
	if err != nil {
		return err
	}
	b := bench{cpus}
	all := b.debianGroups()
	if *conda != "" {
		all = b.condaGroups(*conda)
	}
	groups, err := choose(all, *only)
	if err != nil {
		return err
	}
	log := io.Discard
	if *verbose {
		log = os.Stderr
	}
	var rows []rounds.Row
	var failures []error
	for _, group := range groups {
		if group.Lacks != nil {
			fmt.Printf("%s is skipped: %v\n", group.Name, group.Lacks)
			continue
		}
		started := time.Now()
		measured, err := group.Measure(*count, log)
		rows, failures = append(rows, measured...), append(failures, err)
		fmt.Fprintf(os.Stderr, "%s took %s\n", group.Name, time.Since(started).Round(time.Second))
	}
	hugePages, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled") // a kernel may have none
	fmt.Printf("\nRatios are medians of interleaved rounds, on CPUs %s and %s.\n", cpus[0], cpus[1])
	fmt.Printf("No contender asks for huge pages. The system's setting for them is: %s\n", hugePages)
	return errors.Join(append(failures, rounds.WriteTable(os.Stdout, rows))...)
}

func choose(all []rounds.Group, pattern string) (chosen []rounds.Group, err error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-rows: %w", err)
	}
	var names []string
	for _, group := range all {
		if names = append(names, group.Name); wanted.MatchString(group.Name) {
			chosen = append(chosen, group)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("%q matches none of %s", pattern, strings.Join(names, ", "))
	}
	return chosen, nil
}
