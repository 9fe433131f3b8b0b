//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

const (
	// payloadShare is TCP's payload, with timestamps, in a full Ethernet frame as the shaper counts it.
	payloadShare = 1448.0 / 1514
	tolerance    = 0.02
	// largeEnough is where a message's own framing and system call no longer show.
	largeEnough = 64 << 10
	// overrun is what starting, and writing the report, may add to a budget.
	overrun = 2 * time.Second
)

func link(mbit int) error {
	r, err := mpibench(2)
	if err != nil {
		return err
	}
	carried := float64(mbit) * payloadShare
	fmt.Printf("A link shaped to %d Mbit/s carries %.1f. quick took %.1f s, with a budget of %v.\n\n",
		mbit, carried, r.took.Seconds(), r.Plan.Budget)
	fmt.Println("| Size | Bandwidth (Mbit/s) | Error (%) |\n|---|---|---|")
	var missed error
	judged := 0
	for _, p := range r.Points {
		figure, ok := p.Figure()
		if !ok || p.Probe != "bandwidth" || p.Path != results.PathTCP || p.Size < largeEnough {
			continue
		}
		off := 8*figure.Value/carried - 1
		fmt.Printf("| %s | %.1f | %+.2f |\n", units.Bytes(p.Size), 8*figure.Value, 100*off)
		judged++
		if math.Abs(off) > tolerance {
			miss := fmt.Errorf("MISSED: %s is more than %v%% off", units.Bytes(p.Size), 100*tolerance)
			missed = errors.Join(missed, miss)
		}
	}
	fmt.Println()
	if judged == 0 {
		missed = errors.New("MISSED: no large message was measured")
	}
	if r.took > r.Plan.Budget+overrun {
		missed = errors.Join(missed, errors.New("MISSED: the run overran its budget"))
	}
	return missed
}
