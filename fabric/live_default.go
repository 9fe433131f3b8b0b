//go:build !windows

package fabric

import (
	"os"

	"github.com/mpibench/mpibench/results"
)

func liveCounters(excludedDevices []string) []results.Counter {
	table := func(name string) string {
		text, _ := os.ReadFile(string(liveProc.sub("net", name)))
		return string(text)
	}
	counters := append(interfaceCounters(table("dev")), tcpCounters(table("snmp"))...)
	for at := range rdmaPorts(liveSys, excludedDevices) {
		counters = append(counters, portCounters(at)...)
	}
	return counters
}
