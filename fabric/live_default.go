//go:build !windows

package fabric

import (
	"fmt"
	"os"

	"github.com/mpibench/mpibench/results"
)

const (
	liveSys  dir = "/sys"
	liveProc dir = "/proc"
)

// liveHost reads all of the inventory but its name and architecture.
func liveHost(excludedDevices []string) results.Host {
	host := results.Host{
		Kernel:   liveProc.text("sys/kernel/osrelease"),
		CPUModel: field(liveProc.text("cpuinfo"), "model name", ":"),
		Memory:   int64(integer(firstWord(field(liveProc.text("meminfo"), "MemTotal", ":")))) * 1024,
	}
	host.TCPCongestionControl = liveProc.text("sys/net/ipv4/tcp_congestion_control")
	var err error
	host.Interfaces, err = liveInterfaces()
	if err != nil {
		host.InterfacesError = fmt.Sprintf("%v; a sandbox must allow AF_NETLINK sockets, "+
			"and ulimit -n must leave room for one", err)
	}
	readSys(&host, liveSys, excludedDevices)
	return host
}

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
