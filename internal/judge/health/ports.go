package health

import (
	"slices"

	"github.com/mpibench/mpibench/internal/base/stats"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// portRows returns a row for every port, host by host, in the state that the findings leave it in.
func portRows(q *inquiry, blames []blame) []Port {
	byHost := map[string][]Port{}
	for _, n := range q.rails {
		for _, row := range measuredRows(n) {
			byHost[row.Host] = append(byHost[row.Host], row)
		}
	}
	for _, port := range missingPorts(q) {
		byHost[port.Host] = append(byHost[port.Host], Port{Host: port.Host, Device: port.Device, Network: port.Network})
	}
	for _, host := range q.Hosts {
		if len(byHost[host]) == 0 {
			byHost[host] = []Port{{Host: host}}
		}
	}
	for _, b := range blames {
		for _, subject := range b.subjects {
			if rows := byHost[subject.Host]; b.effect != informs && len(rows) > 0 {
				byHost[subject.Host] = applyBlame(rows, subject.Device, b)
			}
		}
	}
	all := []Port{}
	for _, host := range q.Hosts {
		for _, row := range byHost[host] {
			if row.State == "" {
				row.State = PortPassed
			}
			all = append(all, row)
		}
	}
	return all
}

// portStates has the state that each effect gives.
var portStates = []PortState{informs: "", isWaived: PortWaived, leavesOpen: PortUndecided, failsPorts: PortFailed}

// applyBlame applies a finding to one of a host's rows, or with no device to all. A port that was not measured
// gets a row.
func applyBlame(rows []Port, device string, b blame) []Port {
	isNamed := func(row Port) bool { return device == "" || row.Device == device }
	if !slices.ContainsFunc(rows, isNamed) {
		rows = append(rows, Port{Host: rows[0].Host, Device: device})
	}
	for i, row := range rows {
		if !isNamed(row) {
			continue
		}
		rows[i].State = portStates[max(int(b.effect), slices.Index(portStates, row.State))]
		if !slices.Contains(row.Codes, b.Code) {
			rows[i].Codes = append(row.Codes, b.Code)
		}
	}
	return rows
}

func measuredRows(n *network) []Port {
	rows := make([]Port, len(n.Ports))
	for i, port := range n.Ports {
		rows[i] = Port{Host: port.Host, Device: port.Device, Network: port.Network, Flaps: port.Flaps,
			Expected: n.expectation(matrix.ID(i))}
	}
	for _, r := range n.Readings {
		rows[r.From].Tests++
		rows[r.To].Tests++
	}
	sent := figuresByPort(n, matrix.Path.Mbit, matrix.Sender)
	for i, rates := range sent {
		rows[i].SendMbit = betterMbit(rates, rows[i].Expected)
	}
	for i, rates := range figuresByPort(n, matrix.Path.Mbit, matrix.Receiver) {
		rows[i].ReceiveMbit = betterMbit(rates, rows[i].Expected)
	}
	for i, latencies := range figuresByPort(n, matrix.Path.Latency, matrix.Roles[:]...) {
		rows[i].LatencyMicroseconds = stats.Quantile(latencies, 0.25)
		rows[i].HighestMicroseconds = stats.Quantile(latencies, 1)
	}
	return rows
}

// betterMbit returns the upper quartile of a port's paths. Where most peers held it back, it returns the reading
// that the port passed on.
func betterMbit(rates []float64, expected Expectation) float64 {
	usual, best := stats.Quantile(rates, 0.75), stats.Quantile(rates, 1)
	if usual < expected.LeastMbit && best >= expected.LeastMbit {
		return best
	}
	return usual
}

func figuresByPort(n *network, figure func(matrix.Path) float64, roles ...matrix.Role) [][]float64 {
	byPort := make([][]float64, len(n.Ports))
	for p := range n.Paths() {
		for _, role := range roles {
			if port, value := p.Ends().End(role), figure(p); value > 0 {
				byPort[port] = append(byPort[port], value)
			}
		}
	}
	return byPort
}
