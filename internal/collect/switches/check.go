package switches

import (
	"context"
	"time"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/results"
)

// toolTimeouts is how many of a check's timeouts one program may take.
const toolTimeouts = 3

// Around learns a check's cabling, calls measure, and then reads what the switches counted meanwhile. The result
// must have its hosts and ports. What cannot be read becomes a warning, so the only error is that of measure.
func (r Request) Around(ctx context.Context, agents *cluster.Cluster, result *results.Result, measure func() error) error {
	nodes := map[string]*cluster.Node{}
	heard := make([]neighbors, len(result.Hosts))
	places := map[string]int{}
	for i, host := range result.Hosts {
		places[host.Name] = i
	}
	for _, n := range agents.Hosts() {
		nodes[n.Name] = n
	}
	cluster.Each(agents.Hosts(), func(_ int, n *cluster.Node) {
		bounded, cancel := context.WithTimeout(ctx, toolTimeouts*agents.Timeout)
		defer cancel()
		heard[places[n.Name]], _ = askLLDP.Call(bounded, n, struct{}{}) // the check reports a host that is lost
	})
	for i := range result.Hosts {
		heard[i].addTo(&result.Hosts[i])
	}
	return r.around(ctx, result, measure, func() (near, wanted []vantage) {
		limit := toolTimeouts * agents.Timeout
		return ownVantages(fabric.Inventory(agents.Network.ExcludedDevices), limit), portsOf(result, nodes, limit)
	})
}

func (r Request) around(
	ctx context.Context, result *results.Result, measure func() error, places func() (near, wanted []vantage),
) error {
	w := r.newWatch(result.Hosts)
	if r.Live && len(r.given.Subnets) == 0 { // --retest may have repeated --switches beside a file
		near, wanted := places()
		w.discover(ctx, near, wanted)
		w.readRoutes(ctx, result.Scan.Ports)
		w.begin(ctx)
	}
	if len(w.saved.Subnets)+len(w.saved.SlurmSwitches) > 0 {
		result.Scan.Cabling = w.saved
	}
	report := func() { result.Warnings, w.problems = append(result.Warnings, w.problems...), nil }
	report()
	if err := measure(); err != nil {
		return err
	}
	w.end(ctx)
	report()
	return context.Cause(ctx)
}

// portsOf returns the InfiniBand ports that a check tests, or if it tests none, all that its hosts have.
func portsOf(result *results.Result, nodes map[string]*cluster.Node, limit time.Duration) []vantage {
	devices := map[string][]string{}
	for _, port := range result.Scan.Ports {
		devices[port.Host] = append(devices[port.Host], port.Device)
	}
	var all, tested []vantage
	for _, host := range result.Hosts {
		isTested := map[string]bool{}
		for _, device := range devices[host.Name] {
			port, _ := cabling.PortUnder(host, device)
			isTested[port.Name()] = true
		}
		for _, port := range cabling.InfiniBandPorts(host) {
			from := vantage{node: nodes[host.Name], host: host.Name, port: port, limit: limit}
			all = append(all, from)
			if isTested[port.Name()] {
				tested = append(tested, from)
			}
		}
	}
	if len(tested) > 0 {
		return tested
	}
	return all
}
