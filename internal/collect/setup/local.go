package setup

import (
	"context"
	"fmt"
	"os"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/results"
)

// inNodeScript reports whether Slurm started this process as part of a script that looks after one node:
// a Prolog, an Epilog or the HealthCheckProgram. Such a script cannot start anything on the job's other nodes.
func inNodeScript() bool {
	switch os.Getenv("SLURM_SCRIPT_CONTEXT") {
	case "prolog_task", "epilog_task":
		return true
	}
	return inDaemonScript()
}

// inDaemonScript reports whether this process descends from slurmd itself, and not from a job.
func inDaemonScript() bool {
	switch os.Getenv("SLURM_SCRIPT_CONTEXT") {
	case "prolog_slurmd", "epilog_slurmd":
		return true
	}
	// The HealthCheckProgram is given the node's name, and nothing else.
	return os.Getenv("SLURMD_NODENAME") != "" && os.Getenv("SLURM_JOB_ID") == "" && os.Getenv("SLURM_JOBID") == ""
}

// runLocal examines this host from inside this process, and sets the result's Hosts. It starts no launcher, opens no
// connection and asks no name server. MPI is looked at only if the network names a library.
// It fails if a device or a file system gives no answer within the timeout.
func runLocal(ctx context.Context, r *results.Result, site cluster.Site, options Options) error {
	network, timeout := site.Network, site.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("a device or a file system gave no answer in %v; try --exclude-device, or raise --timeout", timeout))
	defer cancel()
	r.Doctor.ExcludedDevices = network.ExcludedDevices
	read := make(chan results.Host, 1)
	// A read from sysfs cannot be cancelled, so one that hangs is left behind.
	go func() { read <- readThisHost(ctx, network, options, r.Doctor.Skipped) }()
	select {
	case host := <-read:
		r.Hosts = []results.Host{host}
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if network.Interface != "" && r.Hosts[0].Setup.Interface == "" {
		_, err := fabric.Preferred(r.Hosts[0], network.Interface)
		return err
	}
	return nil
}

func readThisHost(ctx context.Context, network results.Network, options Options, skipped []string) results.Host {
	host := fabric.Inventory(network.ExcludedDevices)
	request := newSetupRequest(network, options, skipped)
	request.Inventory = host
	request.FindMPI = network.MPILibrary != ""
	setup := readOwnSetup(ctx, request)
	host.SlurmNode = os.Getenv("SLURMD_NODENAME")
	if preferred, err := fabric.Preferred(host, network.Interface); err == nil {
		setup.Interface, setup.Address = preferred.Endpoints[0].Interface, preferred.Endpoints[0].Address.String()
	}
	if inDaemonScript() {
		// Slurm gives a job the soft limits of the shell that submitted it, up to these hard ones.
		for _, limit := range []*results.Limit{setup.Memlock, setup.OpenFiles} {
			if limit != nil {
				limit.Soft = limit.Hard
			}
		}
	}
	host.Setup = &setup
	return host
}
