package fabric

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// Counters reads this host's statistics, and leaves their Host empty. One that cannot be read is absent.
//
//   - Each interface has bytes, packets, errors and dropped, after "rx_" and "tx_".
//   - Each RDMA port, as NAME:PORT, has the kernel's counters and its driver's, under their own names,
//     except that data is counted in port_xmit_bytes and port_rcv_bytes. Excluded devices are not touched.
//   - "tcp" has segments_out and retransmits.
//
// The kernel serves a driver's RDMA counters from a cache for about 10 ms after each reading.
// Windows has no RDMA ports, and does not count on its loopback interface.
func Counters(excludedDevices []string) []results.Counter { return liveCounters(excludedDevices) }

// Changes returns the counters that rose, each with its rise. One that was reset or read only once is left out.
func Changes(before, after []results.Counter) []results.Counter {
	earlier := make(map[results.Counter]uint64, len(before))
	identity := func(c results.Counter) results.Counter {
		c.Value = 0
		return c
	}
	for _, c := range before {
		earlier[identity(c)] = c.Value
	}
	var changes []results.Counter
	for _, c := range after {
		if was, ok := earlier[identity(c)]; ok && c.Value > was {
			c.Value -= was
			changes = append(changes, c)
		}
	}
	return changes
}

func appendCounter(counters []results.Counter, device, name, text string, scale uint64) []results.Counter {
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return counters
	}
	return append(counters, results.Counter{Device: device, Name: name, Value: value * scale})
}

// interfaceCounters reads /proc/net/dev: a name, then 8 columns received and 8 sent.
func interfaceCounters(table string) []results.Counter {
	var counters []results.Counter
	for line := range strings.Lines(table) {
		device, rest, _ := strings.Cut(line, ":")
		values := strings.Fields(rest)
		if len(values) < 16 {
			continue
		}
		device = strings.TrimSpace(device)
		for i, name := range []string{"bytes", "packets", "errors", "dropped"} {
			counters = appendCounter(counters, device, "rx_"+name, values[i], 1)
			counters = appendCounter(counters, device, "tx_"+name, values[8+i], 1)
		}
	}
	return counters
}

// tcpCounters reads /proc/net/snmp, where each protocol has a line of names and a line of values.
func tcpCounters(table string) []results.Counter {
	var rows [][]string
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "Tcp:") {
			rows = append(rows, strings.Fields(line))
		}
	}
	if len(rows) != 2 || len(rows[0]) != len(rows[1]) {
		return nil
	}
	var counters []results.Counter
	for i, column := range rows[0] {
		if name, ok := map[string]string{"OutSegs": "segments_out", "RetransSegs": "retransmits"}[column]; ok {
			counters = appendCounter(counters, "tcp", name, rows[1][i], 1)
		}
	}
	return counters
}

func portCounters(at sysfsPort) []results.Counter {
	var counters []results.Counter
	device := at.Name()
	for _, folder := range []string{"counters", "hw_counters"} {
		for _, file := range at.port.list(folder) {
			// Each file can cost a firmware command, so those that only split a total are skipped.
			if file == "lifespan" || strings.HasPrefix(file, "unicast_") || strings.HasPrefix(file, "multicast_") ||
				slices.ContainsFunc(counters, func(c results.Counter) bool { return c.Name == file }) {
				continue
			}
			text := at.port.sub(folder).text(file)
			if file == "port_xmit_data" || file == "port_rcv_data" {
				// Data is counted in 4-byte words. Older drivers stop at 32 bits, and keep a wider copy.
				text = cmp.Or(at.port.text("counters_ext/"+file+"_64"), text)
				counters = appendCounter(counters, device, strings.TrimSuffix(file, "data")+"bytes", text, 4)
			} else {
				counters = appendCounter(counters, device, file, text, 1)
			}
		}
	}
	return counters
}

// errorCounterBits are the widths of InfiniBand's error counters, which stop at their maximum.
var errorCounterBits = map[string]int{
	"symbol_error": 16, "port_rcv_errors": 16, "port_rcv_remote_physical_errors": 16, "port_xmit_discards": 16,
	"link_error_recovery": 8, "link_downed": 8, "port_xmit_constraint_errors": 8, "port_rcv_constraint_errors": 8,
	"local_link_integrity_errors": 4, "excessive_buffer_overrun_errors": 4,
}

// stuckCounters names a port's error counters that can rise no further.
func stuckCounters(port dir) []string {
	var stuck []string
	for name, bits := range errorCounterBits {
		if port.sub("counters").integer(name) == 1<<bits-1 {
			stuck = append(stuck, name)
		}
	}
	slices.Sort(stuck)
	return stuck
}
