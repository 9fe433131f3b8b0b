package probes_test

import (
	"fmt"

	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// Each rank passes a message to the next. A program would register this in an init function.
func ExampleRegister() {
	probes.Register(probes.Probe{
		Name: "ring", Summary: "every rank sends to the next",
		Unit: results.Microseconds, SizeStep: 1, Party: probes.Everyone,
		BusFactor: func(int) float64 { return 1 },
		Build: func(b *probes.Builder) {
			next, previous := (b.Rank()+1)%b.Ranks(), (b.Rank()+b.Ranks()-1)%b.Ranks()
			out, in := b.Input(b.Size()), b.Alloc(b.Size())
			b.Receive(previous, in)
			b.Send(next, out)
			b.Wait()
			b.Expect(in, previous)
		},
	})
	ring, _ := probes.Describe("ring")
	fmt.Println(ring.Summary, ring.Collective)
	// Output: every rank sends to the next true
}

func ExampleDescribe() {
	allreduce, _ := probes.Describe("allreduce")
	fmt.Printf("%s, in steps of %d bytes\n", allreduce.Summary, allreduce.SizeStep)
	// Output: every rank gets the sum of all ranks' vectors, in steps of 4 bytes
}
