package scenarios_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mpibench/mpibench/results"
	"github.com/mpibench/mpibench/scenarios"
)

// The program's main function must begin with scenarios.Serve().
func ExampleRun() {
	plan := results.Plan{
		Paths:      []results.Path{results.PathShm},
		Probes:     []results.Sweep{{Probe: "latency", Sizes: []int{8, 1024}}},
		Iterations: 100,
	}
	result, err := scenarios.Run(context.Background(), plan, scenarios.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, point := range result.Points {
		figure, _ := point.Figure()
		fmt.Printf("%s at %d B, in %s, from %d launches\n", point.Probe, point.Size, point.Unit, figure.Launches)
	}
	// Output:
	// latency at 8 B, in us, from 3 launches
	// latency at 1024 B, in us, from 3 launches
}
