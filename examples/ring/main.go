// Command ring adds a probe to mpibench, measures it and prints its figures.
//
//	go run .          # on this host
//	go run . n1 n2    # on these hosts, which need not have the program
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"

	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/reports"
	"github.com/mpibench/mpibench/results"
	"github.com/mpibench/mpibench/scenarios"
)

func init() {
	probes.Register(probes.Probe{
		Name: "ring", Summary: "every rank sends to the next",
		Unit: results.Microseconds, SizeStep: 1, Party: probes.Everyone,
		BusFactor: func(int) float64 { return 1 }, // each link carries the message once
		Build:     buildRing,
	})
}

// buildRing lists one rank's steps in one iteration.
func buildRing(b *probes.Builder) {
	next, previous := (b.Rank()+1)%b.Ranks(), (b.Rank()+b.Ranks()-1)%b.Ranks()
	out, in := b.Input(b.Size()), b.Alloc(b.Size())
	b.Receive(previous, in)
	b.Send(next, out)
	b.Wait()
	b.Expect(in, previous)
}

func main() {
	scenarios.Serve() // in the copies of this program that Run starts, this never returns
	if err := measure(os.Args[1:]); err != nil && !errors.Is(err, scenarios.ErrServed) {
		log.Fatal(err)
	}
}

func measure(hosts []string) error {
	plan, err := scenarios.Load("ring.yaml")
	if err != nil {
		return err
	}
	plan.Hosts = hosts
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	result, err := scenarios.Run(ctx, plan, scenarios.Options{})
	if result == nil {
		return err
	}
	return errors.Join(err, reports.Write(os.Stdout, "table", result)) // an interrupted run has figures too
}
