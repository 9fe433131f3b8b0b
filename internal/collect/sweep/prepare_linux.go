package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/job"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// Run is a plan that has been found possible on a cluster.
type Run struct {
	// Result holds the resolved plan and the hosts from the start, and grows as Measure goes.
	Result *results.Result
	// Groups are launched in turn, once for each repeat.
	Groups []*Group

	cluster *job.Cluster
	plan    *results.Plan
}

// Group is the launches of one path on one placement of ranks.
type Group struct {
	job.Layout
	Launches int

	spec  job.LaunchSpec
	items []*item
	// started counts the launches so far. overhead is what the latest one spent outside its points.
	started  int
	overhead time.Duration
	// detoured is set once a launch's traffic has taken another interface than its ranks'.
	detoured bool
}

// Prepare resolves a plan, or says why it cannot run. It sends no load.
func Prepare(ctx context.Context, cluster *job.Cluster, plan results.Plan) (*Run, error) {
	if err := cluster.Err(); err != nil {
		return nil, err
	}
	r := &Run{cluster: cluster, plan: &plan}
	r.Result = &results.Result{Kind: results.KindRun, Tool: version.Tool(), Started: time.Now().UTC(), Plan: r.plan}
	plan.Hosts = cluster.Start.Hosts
	for _, host := range cluster.Hosts() {
		r.Result.Hosts = append(r.Result.Hosts, host.Inventory)
	}
	placed, err := placements(cluster, r.plan)
	if err != nil {
		return nil, err
	}
	if len(placed) == 1 && len(plan.HostCounts) == 0 && plan.RanksPerHost == 0 {
		plan.Ranks = len(placed[0])
	}
	if len(plan.Paths) == 0 {
		plan.Paths = r.defaultPaths(slices.MaxFunc(placed, func(a, b []*job.Node) int { return len(a) - len(b) }))
	}
	if err := r.chooseNetwork(ctx); err != nil {
		return nil, err
	}
	for _, nodes := range placed {
		r.warnOfSlots(nodes)
		for _, path := range plan.Paths {
			if err := r.addGroup(path, nodes); err != nil {
				return nil, fmt.Errorf("path %s: %w", path, err)
			}
		}
	}
	warned := map[results.Path]bool{}
	for _, g := range slices.Backward(r.Groups) { // the most hosts have all the troubles of fewer
		if !warned[g.Path] {
			r.warnOfLayout(g)
		}
		warned[g.Path] = true
	}
	if len(r.Groups) == 0 {
		return nil, errors.New("one-sided probes need RDMA; give --path rdma to see why it is not used")
	}
	return r, nil
}

// defaultPaths is every path of mpibench's own that the hosts have.
func (r *Run) defaultPaths(nodes []*job.Node) []results.Path {
	paths := []results.Path{results.PathTCP}
	if len(r.Result.Hosts) == 1 {
		paths = []results.Path{results.PathShm, results.PathTCP}
	}
	// Naming a device asks for RDMA, so its absence is then an error, which addGroup gives.
	if _, err := r.cluster.ChooseRDMA(nodes); err != nil && len(r.plan.Network.Devices) == 0 {
		r.note(results.SeverityInfo, "rdma-not-measured", "RDMA was not measured: "+err.Error()+".", "")
		return paths
	}
	return append(paths, results.PathRDMA)
}

func (r *Run) chooseNetwork(ctx context.Context) error {
	if !slices.Contains(r.plan.Paths, results.PathTCP) && !slices.Contains(r.plan.Paths, results.PathAuto) {
		return nil
	}
	choice, err := r.cluster.ChooseNetwork(ctx, false)
	if err != nil || len(r.Result.Hosts) == 1 {
		return err
	}
	r.note(results.SeverityInfo, "network", fmt.Sprintf("TCP uses %s: %s.", choice.Name, choice.Reason), "")
	if len(choice.Rejected) > 0 {
		r.note(results.SeverityWarn, "network-passed-over", "A network that looked better was passed over: "+strings.Join(choice.Rejected, "; ")+".",
			"Repair it, or name a network with --interface.")
	}
	return nil
}

func (r *Run) addGroup(path results.Path, nodes []*job.Node) (err error) {
	g := &Group{Launches: r.plan.Repeats, spec: job.LaunchSpec{
		Path: path, Nodes: nodes, Sweeps: r.sweepsFor(path),
		Wait: r.plan.Wait, Streams: r.plan.Streams, Window: r.plan.Window, CPUs: r.plan.CPUs,
	}}
	if len(g.spec.Sweeps) == 0 {
		r.note(results.SeverityInfo, "path-not-measured", fmt.Sprintf("%s was not measured: it can run none of the probes.", path), "")
		return nil
	}
	if path != results.PathMPI {
		g.spec.Nodes = byHost(nodes)
	} else if r.cluster.Outer {
		g.Launches = 1
	}
	if g.Layout, err = r.cluster.Lay(g.spec); err != nil {
		return err
	}
	g.spec.Sweeps = slices.DeleteFunc(slices.Clone(g.Sweeps), func(s results.Sweep) bool { return r.repeats(g, s) })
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

// repeats reports whether an earlier group has this curve already, as a pair's is the same on any number of hosts.
func (r *Run) repeats(g *Group, sweep results.Sweep) bool {
	point := worker.Point{Probe: sweep.Probe}
	this := g.Point(point)
	return slices.ContainsFunc(r.Groups, func(earlier *Group) bool {
		that := earlier.Point(point)
		return that.Path == this.Path && that.Ranks == this.Ranks && that.Hosts == this.Hosts
	})
}

// sweepsFor leaves the one-sided probes to rdma, and applies the plan's buffers to each probe that has a payload.
func (r *Run) sweepsFor(path results.Path) []results.Sweep {
	var sweeps []results.Sweep
	for _, s := range r.plan.Probes {
		probe, _ := schedule.Find(s.Probe)
		if r.plan.Buffers == results.BuffersRewritten && probe.SizeStep > 0 {
			s.Rewritten = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Sizes, s.Rewritten))))
			s.Sizes = nil
		}
		if !probe.OneSided || path == results.PathRDMA {
			sweeps = append(sweeps, s)
		}
	}
	return sweeps
}
