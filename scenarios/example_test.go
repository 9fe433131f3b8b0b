package scenarios_test

import (
	"fmt"
	"log"

	"github.com/mpibench/mpibench/scenarios"
)

func ExampleLoad() {
	plan, err := scenarios.Load("regression") // or the path of a YAML file
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Repeats, "launches in", plan.Budget, "beginning with", plan.Probes[0].Probe)
	// Output: 60 launches in 1m0s beginning with latency
}
