package reports_test

import (
	"log"
	"os"
	"slices"

	"github.com/mpibench/mpibench/reports"
	"github.com/mpibench/mpibench/results"
)

func ExampleWrite() {
	result, err := results.Load("../results/testdata/v1-import.json")
	if err != nil {
		log.Fatal(err)
	}
	result.Points = slices.DeleteFunc(result.Points, func(p results.Point) bool { return p.Probe != "latency" })
	if err := reports.Write(os.Stdout, "csv", result); err != nil {
		log.Fatal(err)
	}
	// Output:
	// probe,path,ranks,size_bytes,value,unit,low,high,launches,hosts,streams,wait,result
	// latency,mpi,2,8,1.6,us,1.5,1.7,2,,,,v1-import.json
}

func ExampleSave() {
	check, err := results.Load("acceptance") // a folder that mpibench check saved
	if err != nil {
		log.Fatal(err)
	}
	if err := reports.Save("public/acceptance", check); err != nil {
		log.Fatal(err)
	}
}
