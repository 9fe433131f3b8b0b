//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mpibench/mpibench/internal/lab"
)

const (
	shapedPrefix = "shaped-"
	shapedHosts  = 8
	shapedBudget = 15 * time.Second
)

func shapedTrials() []string { return numbered(shapedPrefix, *trials) }

func forecastShaped() (usual, most time.Duration) {
	const starting = 10 * time.Second
	waves := (lacking(shapedTrials()) + time.Duration(*atOnce) - 1) / time.Duration(*atOnce)
	return waves * (2*shapedBudget + starting), 2 * waves * (2*shapedBudget + starting)
}

func runShaped() error {
	var clusters errgroup.Group
	clusters.SetLimit(*atOnce)
	for _, name := range slices.DeleteFunc(shapedTrials(), isKept) {
		clusters.Go(func() error {
			return again(name, "bash", lab.Source("internal/lab/cluster"), "-n", strconv.Itoa(shapedHosts),
				"-r", "100mbit", "-b", "16k")
		})
	}
	return clusters.Wait()
}

// victimOf returns the host that a trial slows, and whether that is in sending or in receiving.
func victimOf(name string) (host string, sending bool) {
	trial := slices.Index(shapedTrials(), name)
	return fmt.Sprint("n", trial%shapedHosts+1), (trial+trial/shapedHosts)%2 == 0
}

// shapedTrial measures a fresh cluster, takes 7% off one host's link, and measures it again.
func shapedTrial(name string) error {
	run := func(out string) error {
		// The clusters share CPUs, so ranks block. A window of 512 KiB is long against the shaper's burst.
		return measure(out, "--hosts", fmt.Sprintf("n[1-%d]", shapedHosts), "--path", "tcp", "--probe", "bandwidth",
			"--sizes", "256KiB", "--window", "2", "--wait", "block", "--repeats", "32",
			"--budget", shapedBudget.String())
	}
	host, sending := victimOf(name)
	slow := "tc qdisc replace dev " + lab.Port(host)
	if sending {
		slow = "tc -n " + host + " qdisc replace dev eth0"
	}
	return keep(name, func(out string) error {
		if err := run(filepath.Join(out, "a")); err != nil {
			return err
		}
		if err := system(slow + " root tbf rate 93mbit burst 16k latency 20ms"); err != nil {
			return err
		}
		return run(filepath.Join(out, "b"))
	})
}
