package switches

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/results"
)

// watch is the subnets that were read for some hosts, between the two readings of their counters.
type watch struct {
	hosts []results.Host
	saved *results.Cabling
	// live has an entry for each subnet in saved, unless those came from files.
	live []liveSubnet
	// problems say what could not be read.
	problems []results.Finding
}

type liveSubnet struct {
	from vantage
	// before is nil if the counters could not be read.
	before *reading
}

func (w *watch) warn(ctx context.Context, what string, err error) {
	if ctx.Err() == nil {
		w.problems = append(w.problems, results.Finding{
			Severity: results.SeverityWarn, Code: cabling.Unread, Hosts: []string{},
			Message: fmt.Sprintf("%s: %v.", what, err), Advice: adviceFor(err),
		})
	}
}

// discover reads the subnets of the wanted ports. It asks first from the places in near, and then from the wanted
// ports that are not yet found. With no ports wanted, any subnet that near reaches will do.
func (w *watch) discover(ctx context.Context, near, wanted []vantage) {
	// Hosts are mostly alike, so a few tell as much as all.
	const mostFailures = 3
	var failure error
	failures, site := 0, cabling.Of(w.hosts, w.saved)
	isFound := func(v vantage) bool { return site.Plug(v.host, v.port.Name()).Source == cabling.FromSubnet }
	for i, from := range slices.Concat(near, wanted) {
		isNear := i < len(near)
		if isFound(from) || isNear && len(wanted) > 0 && allOf(wanted, isFound) {
			continue
		}
		subnet, err := from.discover(ctx)
		if err != nil {
			failure = err
		}
		if failed, isTool := errors.AsType[*toolError](err); isTool && failed.TimedOut {
			break
		}
		if err != nil || w.has(subnet) {
			if !isNear {
				failures++
			}
			if failures == mostFailures {
				break
			}
			continue
		}
		w.saved.Subnets = append(w.saved.Subnets, subnet)
		earlier := site
		site = cabling.Of(w.hosts, w.saved)
		isNew := func(v vantage) bool {
			return isFound(v) && earlier.Plug(v.host, v.port.Name()).Source != cabling.FromSubnet
		}
		if isNear && len(wanted) > 0 && !slices.ContainsFunc(wanted, isNew) { // it is some other cluster's
			w.saved.Subnets, site = w.saved.Subnets[:len(w.live)], earlier
			continue
		}
		w.live = append(w.live, liveSubnet{from: from})
	}
	unfound := slices.DeleteFunc(slices.Clone(wanted), isFound)
	switch {
	case failure != nil && len(w.live) == 0:
		w.warn(ctx, "The InfiniBand switches were not checked", failure)
	case failure != nil && len(unfound) > 0:
		w.warn(ctx, fmt.Sprintf("The subnet of %s was not checked", unfound[0]), failure)
	}
}

func allOf(places []vantage, holds func(vantage) bool) bool {
	return !slices.ContainsFunc(places, func(v vantage) bool { return !holds(v) })
}

// has reports whether a subnet has been read already, from another port. An adapter may be in two, but no switch is.
func (w *watch) has(subnet results.Subnet) bool {
	i := slices.IndexFunc(subnet.Nodes, func(n results.SubnetNode) bool { return n.Kind == results.NodeSwitch })
	return i >= 0 && slices.ContainsFunc(w.saved.Subnets, func(known results.Subnet) bool {
		return slices.ContainsFunc(known.Nodes, func(n results.SubnetNode) bool { return n.GUID == subnet.Nodes[i].GUID })
	})
}

const uncounted = "The switches' error counters were not checked"

// begin takes the first reading of the counters.
func (w *watch) begin(ctx context.Context) {
	for i, subnet := range w.live {
		if before, err := subnet.from.readCounters(ctx, &w.saved.Subnets[i]); err != nil {
			w.warn(ctx, uncounted, err)
		} else {
			w.live[i].before = &before
		}
	}
}

// end takes the second reading, and saves what rose.
func (w *watch) end(ctx context.Context) {
	for i, subnet := range w.live {
		if subnet.before == nil {
			continue
		}
		if after, err := subnet.from.readCounters(ctx, &w.saved.Subnets[i]); err != nil {
			w.warn(ctx, uncounted, err)
		} else {
			record(&w.saved.Subnets[i], *subnet.before, after)
		}
	}
}

// readRoutes reads the forwarding tables that the routes among some ports need, one step of the routes at a time.
func (w *watch) readRoutes(ctx context.Context, ports []results.Port) {
	site := cabling.Of(w.hosts, w.saved)
	for i, subnet := range w.live {
		bounded, cancel := context.WithTimeout(ctx, subnet.from.limit)
		var err error
		for err == nil {
			unread := site.Subnets[i].UnreadOn(site, ports)
			if len(unread) == 0 {
				break
			}
			err = subnet.from.readRoutes(bounded, &w.saved.Subnets[i], unread)
		}
		cancel()
		if err != nil {
			w.warn(ctx, "Not all routes were read, so slow pairs may not be followed to their cable", err)
		}
	}
}
