package pairs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/collect/pairs/rails"
	"github.com/mpibench/mpibench/internal/collect/setup"
	"github.com/mpibench/mpibench/internal/collect/switches"
	"github.com/mpibench/mpibench/results"
)

// Options are what a check needs beyond the plan in its result.
type Options struct {
	// Devices and Interfaces narrow the ports to test. Either may hold rails.All.
	Devices    []string
	Interfaces rails.Selectors
	Doctor     setup.Options
	Switches   switches.Request
	// OneHostWillDo lets a lone host be examined as doctor does. The result is then of doctor's kind.
	OneHostWillDo bool
	// Note is given a line about what is being checked.
	Note     func(string)
	Observer Observer
}

// Select takes the devices from a network's settings, and checks the interfaces. It leaves in the settings only
// what names one network, since doctor and the MPI library use just one.
func (o *Options) Select(network *results.Network) error {
	o.Devices = network.Devices
	if len(o.Devices) > 1 || rails.Selectors(o.Devices).HasAll() {
		network.Devices = nil
	}
	if len(o.Interfaces) == 1 && !o.Interfaces.HasAll() {
		network.Interface = o.Interfaces[0]
	}
	return o.Interfaces.Check()
}

// Check examines the hosts as doctor does, and then carries out result.Scan on their ports. Its error is as Run's,
// or says why nothing could be measured.
func Check(ctx context.Context, agents *cluster.Cluster, result *results.Result, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	plan := result.Scan
	if options.OneHostWillDo && len(agents.Hosts()) == 1 {
		result.Kind, result.Scan = results.KindDoctor, nil
		return setup.Run(ctx, agents, result, options.Doctor)
	}
	if err := admit(agents, plan); err != nil {
		return err
	}
	options.Observer(0, "examining the hosts")
	if err := setup.Run(ctx, agents, result, options.Doctor); err != nil {
		return err
	}
	tester, err := connect(ctx, agents, plan, options)
	if err != nil {
		return err
	}
	result.Warnings = append(result.Warnings, tester.warnings...)
	collect.WarnOfPods(result, max(plan.Streams, 1))
	if len(tester.ports) > 0 {
		options.Note(fmt.Sprintf("Checking %s of %s over %s, for at most %v.",
			units.Count(len(tester.ports), "port"), units.Count(len(plan.Hosts), "host"), plan.Path, plan.Soak+plan.Budget))
	}
	if options.Switches.Live {
		options.Observer(0, "reading the switches")
	}
	return options.Switches.Around(ctx, agents, result, func() error { return Run(ctx, tester, result, options.Observer) })
}

// ErrOneHost refuses a check that has no pair to measure.
var ErrOneHost = errors.New("check needs two hosts or more; give --hosts or --against. For one host, use doctor or run")

// admit refuses a cluster in which there is nothing to check.
func admit(agents *cluster.Cluster, plan *results.Scan) error {
	hosts := agents.Hosts()
	if !slices.ContainsFunc(hosts, func(n *cluster.Node) bool { return n.Err() == nil }) {
		return agents.Err()
	}
	if len(hosts) < 2 {
		return ErrOneHost
	}
	for _, name := range plan.Against {
		if !slices.ContainsFunc(hosts, func(n *cluster.Node) bool { return n.Name == name }) {
			return fmt.Errorf("--against: %s is not among the hosts that were started, or is another name for one of them", name)
		}
	}
	if len(plan.Against) == len(hosts) {
		return errors.New("--against names every host, which leaves none to test; name the new hosts with --hosts")
	}
	return nil
}
