package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

// Run is a plan that has been found possible on a cluster.
type Run struct {
	// Result holds the resolved plan and the hosts from the start, and grows as Measure goes.
	Result *results.Result
	// Groups are launched in turn, once for each repeat.
	Groups []*Group
	// Out is where the result is saved. Visit sets it.
	Out *store.Output

	cluster *cluster.Cluster
	plan    *results.Plan
	// nothingToRun is the error if no path can run any probe.
	nothingToRun error
	// failedTrials holds the default paths that the network does not carry.
	failedTrials map[results.Path]error
}

// Group is the launches of one path on one placement of ranks, or on several in turn.
type Group struct {
	// Layout is that of the first placement.
	job.Layout
	// Launches is how many the plan makes. It may fall during the run, if the plan gives a range.
	Launches int

	spec       job.LaunchSpec
	placements [][]*cluster.Node
	items      []*item
	// most is how many launches it can have at all.
	most int
	// started and ended count the launches so far.
	started, ended int
	// overhead is what the latest launch spent outside its points. costs has the least that each could have taken.
	overhead time.Duration
	costs    []time.Duration
	// detoured is set once a launch's traffic has taken another interface than its ranks'.
	detoured bool
}

// Prepare resolves a plan, or says why it cannot run. It sends no load.
func Prepare(ctx context.Context, agents *cluster.Cluster, plan results.Plan) (*Run, error) {
	if err := agents.Err(); err != nil {
		return nil, err
	}
	r := &Run{cluster: agents, plan: &plan, nothingToRun: errors.New("the plan has no probes")}
	r.Result = &results.Result{Kind: results.KindRun, Tool: version.Tool(), Started: time.Now().UTC(), Plan: r.plan}
	plan.Hosts, r.Result.Pods = agents.Start.Hosts, agents.Pods()
	for _, host := range agents.Hosts() {
		r.Result.Hosts = append(r.Result.Hosts, host.Inventory)
	}
	placed, err := placements(agents, r.plan)
	if err != nil {
		return nil, err
	}
	if len(placed) == 1 && len(plan.HostCounts) == 0 && plan.RanksPerHost == 0 {
		plan.Ranks = len(placed[0])
	}
	if len(plan.Paths) == 0 || r.choosesBetweenHosts() {
		largest := slices.MaxFunc(placed, func(a, b []*cluster.Node) int { return len(a) - len(b) })
		if err := r.tryDefaultPaths(ctx, largest); err != nil {
			return nil, err
		}
	}
	if err := r.chooseNetwork(ctx); err != nil {
		return nil, err
	}
	for i, nodes := range placed {
		r.warnOfSlots(nodes)
		for _, path := range plan.Paths {
			if err := r.addGroups(path, nodes, i == len(placed)-1); err != nil {
				return nil, fmt.Errorf("path %s: %w", path, err)
			}
		}
	}
	warned := map[results.Path]bool{}
	for _, g := range slices.Backward(r.Groups) { // the largest placement's warnings cover the smaller ones
		if !warned[g.Path] {
			r.warnOfLayout(g)
		}
		warned[g.Path] = true
	}
	if len(r.Groups) == 0 {
		return nil, r.nothingToRun
	}
	r.warnOfPods()
	return r, nil
}

// tryDefaultPaths finds the default paths that work, and gives them to a plan that names none.
func (r *Run) tryDefaultPaths(ctx context.Context, nodes []*cluster.Node) error {
	r.failedTrials = map[results.Path]error{}
	hosts := r.Result.Hosts
	defaults, err := paths.TryDefaults(hosts, r.plan.Network, len(hosts) == 1, func(d *transport.Driver) error {
		return r.tryPath(ctx, d, nodes)
	})
	if len(r.plan.Paths) > 0 {
		return err
	}
	for _, d := range defaults.Usable {
		r.plan.Paths = append(r.plan.Paths, d.Path)
	}
	for _, d := range defaults.Unusable {
		if r.failedTrials[d.Path] != nil {
			continue // it has a warning
		}
		r.note(results.SeverityInfo, string(d.Path)+"-not-measured",
			fmt.Sprintf("%s was not measured: %v.", d.Title, d.Why), "")
	}
	return err
}

func (r *Run) chooseNetwork(ctx context.Context) error {
	mayUseIP := func(path results.Path) bool {
		d := job.DriverFor(r.cluster, path)
		return d.UsesIP || d.Within != nil
	}
	if !slices.ContainsFunc(r.plan.Paths, mayUseIP) {
		return nil
	}
	choice, err := r.cluster.ChooseNetwork(ctx, false)
	if err != nil || len(r.Result.Hosts) == 1 {
		return err
	}
	r.note(results.SeverityInfo, "network", fmt.Sprintf("TCP uses %s: %s.", choice.Name, choice.Reason), "")
	if len(choice.Rejected) > 0 {
		r.note(results.SeverityWarn, "network-passed-over",
			"A network that looked better was passed over: "+strings.Join(choice.Rejected, "; ")+".",
			"Repair it, or name a network with --interface.")
	}
	return nil
}

func (r *Run) addGroup(path results.Path, sweeps []results.Sweep, placements ...[]*cluster.Node) (err error) {
	g := &Group{placements: placements, most: math.MaxInt}
	g.Launches = g.inLaps(r.plan.Repeats)
	if !paths.Find(path).NeedsOwnAgents() {
		g.placements[0] = byHost(placements[0]) // those of a ring are together already
	} else if r.cluster.Outer {
		g.Launches, g.most = 1, 1
	}
	g.spec = job.LaunchSpec{
		Path: path, Nodes: g.placements[0], Sweeps: sweeps, FailedTrials: r.failedTrials,
		Wait: r.plan.Wait, Streams: r.plan.Streams, Window: r.plan.Window, CPUs: r.plan.CPUs,
	}
	g.Layout, err = job.Lay(r.cluster, g.spec)
	if err != nil {
		return err
	}
	g.spec.Sweeps = slices.DeleteFunc(slices.Clone(g.Sweeps), func(s results.Sweep) bool { return r.hasCurve(g, s) })
	if len(g.spec.Sweeps) == 0 {
		return nil
	}
	for _, sweep := range g.spec.Sweeps {
		for _, point := range worker.Points(sweep) {
			g.items = append(g.items, &item{Point: point, left: g.Launches})
		}
	}
	r.Groups = append(r.Groups, g)
	return nil
}

// hasCurve reports whether an earlier group measures this curve. A pair's curve is the same on any number of hosts.
func (r *Run) hasCurve(g *Group, sweep results.Sweep) bool {
	point := worker.Point{Probe: sweep.Probe}
	this := g.Point(point)
	return slices.ContainsFunc(r.Groups, func(earlier *Group) bool {
		that := earlier.Point(point)
		hasProbe := slices.ContainsFunc(earlier.spec.Sweeps, func(s results.Sweep) bool { return s.Probe == sweep.Probe })
		return hasProbe && that.Path == this.Path && that.Ranks == this.Ranks && that.Hosts == this.Hosts
	})
}

// sweepsFor applies the plan's buffers to each probe that has a payload, and leaves out those that a path cannot run.
func (r *Run) sweepsFor(path results.Path, nodes []*cluster.Node) []results.Sweep {
	skipped := map[string][]string{} // probes, by the reason
	var sweeps []results.Sweep
	for _, s := range r.plan.Probes {
		probe, _ := schedule.Find(s.Probe)
		if r.plan.Buffers == results.BuffersRewritten && probe.SizeStep > 0 {
			s.Rewritten = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Sizes, s.Rewritten))))
			s.Sizes = nil
		}
		if err := job.CanRun(path, nodes, s); err != nil {
			skipped[err.Error()] = append(skipped[err.Error()], s.Probe)
		} else {
			sweeps = append(sweeps, s)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		message := fmt.Sprintf("%s cannot run %s: %s", path, strings.Join(skipped[reason], ", "), reason)
		r.note(results.SeverityInfo, "probes-not-measured", message+".", "")
		r.nothingToRun = fmt.Errorf("%s; name another path, such as --path rdma for one-sided probes", message)
	}
	return sweeps
}
