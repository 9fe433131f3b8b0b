package results_test

import (
	"fmt"
	"log"

	"github.com/mpibench/mpibench/results"
)

func ExampleLoad() {
	result, err := results.Load("testdata/v1-import.json") // or the folder that --out named
	if err != nil {
		log.Fatal(err)
	}
	for _, curve := range result.Curves() {
		smallest := curve.Points[0]
		if figure, ok := smallest.Figure(); ok {
			fmt.Printf("%s on %s at %d B: %.2f %s\n", curve.Probe, curve.Path, smallest.Size, figure.Value, curve.Unit)
		}
	}
	// Output:
	// allreduce on mpi at 8 B: 4.00 us
	// latency on mpi at 8 B: 1.60 us
	// allreduce on nccl at 64 B: 20.00 us
	// bandwidth on mpi at 8 B: 48.58 MB/s
	// bibandwidth on mpi at 8 B: 2.00 MB/s
	// ib_write_bw on rdma at 4096 B: 2.87 MB/s
}
