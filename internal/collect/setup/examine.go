package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/sinfo"
	"github.com/mpibench/mpibench/results"
)

// Options add to what is examined.
type Options struct {
	// Program is the path of a user's executable on every host, or its name on their PATH.
	Program string
}

// Run chooses the cluster's network, examines its hosts, and sets the result's Hosts and Doctor.
// What is wrong with a host is a fact in the result. The only error is that ctx ended.
func Run(ctx context.Context, agents *cluster.Cluster, result *results.Result, options Options) error {
	if result.Doctor == nil {
		result.Doctor = &results.Doctor{}
	}
	v := &visit{
		Cluster: agents, doctor: result.Doctor,
		setups: map[*cluster.Node]*results.Setup{}, failures: map[*cluster.Node]error{},
	}
	v.doctor.ExcludedDevices = agents.Network.ExcludedDevices
	result.Pods = agents.Pods()
	if result.Pods != nil { // a pod's name is made up for the run, and is known to no name server and to no Slurm
		v.examine(ctx, result, options, v.chooseNetwork, v.connect, v.readClocks, v.hello)
		return context.Cause(ctx)
	}
	// Slurm's controller is asked meanwhile, since one that is down takes long to say so.
	slurmNodes := make(chan []sinfo.Node, 1)
	go func() { slurmNodes <- askSlurm(ctx, len(agents.Hosts())) }()
	v.examine(ctx, result, options, v.chooseNetwork, v.connect, v.tryLaunchServices, v.lookUp, v.readClocks, v.hello)
	setSlurmNodes(result.Hosts, <-slurmNodes)
	return context.Cause(ctx)
}

// examine reads each host's setup, takes the steps while any host answers, and records what was seen.
func (v *visit) examine(ctx context.Context, result *results.Result, options Options, steps ...func(context.Context)) {
	v.readSetups(ctx, options)
	for _, step := range steps {
		if ctx.Err() == nil && len(v.hosts()) > 0 {
			step(ctx)
		}
	}
	v.record(result)
}

// visit is one examination. Its steps run in turn, and each writes only to the setups of its own hosts.
type visit struct {
	*cluster.Cluster
	doctor   *results.Doctor
	setups   map[*cluster.Node]*results.Setup
	failures map[*cluster.Node]error
}

// hosts returns those that gave their setup and still answer.
func (v *visit) hosts() []*cluster.Node {
	return slices.DeleteFunc(v.Hosts(), func(n *cluster.Node) bool { return v.setups[n] == nil || n.Err() != nil })
}

// withStepTimeout bounds a step that may wait for a file server or a resolver.
func (v *visit) withStepTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	const timeouts = 3
	return context.WithTimeoutCause(ctx, timeouts*v.Timeout,
		fmt.Errorf("it gave no answer in %v, as when a file system hangs; if it is only slow, raise --timeout",
			timeouts*v.Timeout))
}

func (v *visit) readSetups(ctx context.Context, options Options) {
	request := newSetupRequest(v.Network, options, v.doctor.Skipped)
	request.Launcher, request.AskVersion = v.mpiLauncher()
	bounded, cancel := v.withStepTimeout(ctx)
	defer cancel()
	hosts := v.Hosts()
	setups, errs := make([]results.Setup, len(hosts)), make([]error, len(hosts))
	cluster.Each(hosts, func(i int, n *cluster.Node) {
		own := request
		own.Inventory = results.Host{Name: n.Name, RDMAPorts: n.Inventory.RDMAPorts, Interfaces: n.Inventory.Interfaces}
		setups[i], errs[i] = readSetup.Call(bounded, n, own)
	})
	for i, n := range hosts {
		if errs[i] == nil {
			v.setups[n] = &setups[i]
		} else if ctx.Err() == nil {
			v.failures[n] = errs[i]
		}
	}
}

func (v *visit) chooseNetwork(ctx context.Context) {
	choice, err := v.ChooseNetwork(ctx, true)
	if err != nil {
		if ctx.Err() == nil {
			v.doctor.NetworkError = err.Error()
		}
		return
	}
	v.doctor.Network, v.doctor.Rejected = choice.Name, choice.Rejected
	for _, n := range v.hosts() {
		v.setups[n].Interface, v.setups[n].Address = n.Endpoint.Interface, n.Endpoint.Address.String()
	}
}

// record blames a lost host only if another one that is not the coordinator's still answers.
// Otherwise it may be the coordinator that is cut off.
func (v *visit) record(result *results.Result) {
	ownName, _ := os.Hostname()
	witnessed := slices.ContainsFunc(v.hosts(), func(n *cluster.Node) bool { return v.setups[n].Hostname != ownName })
	result.Hosts = nil
	for _, n := range v.Hosts() {
		host := n.Inventory
		host.Setup = v.setups[n]
		result.Hosts = append(result.Hosts, host)
		err := cmp.Or(n.Err(), v.failures[n])
		if err == nil {
			continue
		}
		failure := results.Failure{Host: n.Name, Error: withoutHost(err)}
		if IsOwnTrouble(err) || n.Err() != nil && !witnessed {
			v.doctor.Unexamined = append(v.doctor.Unexamined, failure)
		} else {
			v.doctor.Unreached = append(v.doctor.Unreached, failure)
		}
	}
}

// IsOwnTrouble reports whether an error arose in the launcher or the coordinator, and so says nothing of a host.
func IsOwnTrouble(err error) bool {
	_, inLauncher := errors.AsType[*launch.LauncherError](err)
	return inLauncher || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

func withoutHost(err error) string {
	if fault, ok := errors.AsType[*cluster.HostError](err); ok {
		err = fault.Err
	}
	return err.Error()
}
