//go:build linux

package main

import (
	"errors"
	"runtime"
	"strconv"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/rank/engine"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma"
	_ "github.com/mpibench/mpibench/probes" // registers the built-in probes
	"github.com/mpibench/mpibench/results"
)

// stream runs one batch of a one-sided probe, as a rank would. The second rank only lends its memory.
func stream(name, sizeText string) error {
	runtime.LockOSThread()
	size, err := strconv.Atoi(sizeText)
	if err != nil {
		return err
	}
	probe, _ := schedule.Find(name)
	steps := probe.Schedule(schedule.Spec{Hosts: []int{0, 1}, Size: size, Window: probe.Window})
	var (
		ranks  [2]transport.Transport
		memory [2][]byte
		offers [2]map[int]transport.Address
	)
	for rank := range ranks {
		port := &results.RDMAChoice{Device: lab.AdapterDevice, Port: 1, Driver: adapter.Driver}
		ranks[rank], err = rdma.Open(transport.Config{Rank: rank, Ranks: 2}, port, results.Network{})
		if err != nil {
			return err
		}
		memory[rank], err = ranks[rank].Allocate(steps.Memory)
		if err != nil {
			return err
		}
		offers[rank], err = ranks[rank].Offer([]int{1 - rank})
		if err != nil {
			return err
		}
	}
	for rank, t := range ranks {
		if err := t.Connect(map[int]transport.Address{1 - rank: offers[1-rank][rank]}); err != nil {
			return err
		}
	}
	first := engine.New(ranks[0], memory[0], results.WaitSpin, new(engine.Pulse))
	program, err := first.Load(steps)
	if err != nil {
		return err
	}
	_, err = first.Run(program, transfers/probe.Window)
	return errors.Join(err, ranks[0].Close(), ranks[1].Close())
}
