//go:build linux

package launch

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// sharedStep lets a step use all of the job's CPUs on its nodes, beside our other steps.
// They are variables, since a Slurm before 20.11 would refuse the options.
var sharedStep = []string{"SLURM_OVERLAP=1", "SLURM_WHOLE=1"}

// jobShape holds what srun would inherit of the shape that the user gave the job.
var jobShape = []string{
	"SLURM_NTASKS_PER_NODE", "SLURM_NTASKS_PER_SOCKET", "SLURM_NTASKS_PER_CORE", "SLURM_NTASKS_PER_GPU", "SLURM_DISTRIBUTION",
	"SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_EXACT", "SLURM_HOSTFILE", "SLURM_LABELIO",
	"SLURM_STDINMODE", "SLURM_STDOUTMODE", "SLURM_STDERRMODE", "SLURM_NNODES", "SLURM_JOB_NUM_NODES",
}

// srunStep is an srun that lacks only its tasks.
func (s Spec) srunStep(program string) command {
	argv := []string{program, "--job-name=mpibench", "--export=ALL"}
	switch {
	case !s.callsMPI:
		argv = append(argv, "--mpi=none")
	case s.PMI != "" && os.Getenv("SLURM_MPI_TYPE") == "":
		argv = append(argv, "--mpi="+s.PMI)
	}
	if s.slurmJob != "" {
		argv = append(argv, "--jobid="+s.slurmJob)
	}
	return command{argv: argv, env: slices.Clone(sharedStep), omit: jobShape, grace: launcherGrace, guarded: true}
}

// component is the tasks that run in one component of a job.
type component struct {
	index int
	// ranks are the indexes of its tasks among the hosts.
	ranks []int
}

// components sorts ranks into the job's components, in the order in which Slurm numbers their tasks.
func (s Spec) components(hosts []string) []component {
	all := make([]component, max(1, len(s.allocation.Components)))
	indexOf := map[string]int{}
	for index, names := range s.allocation.Components {
		all[index].index = index
		for _, name := range names {
			indexOf[name] = index
		}
	}
	for rank, host := range hosts {
		all[indexOf[host]].ranks = append(all[indexOf[host]].ranks, rank)
	}
	return slices.DeleteFunc(all, func(c component) bool { return len(c.ranks) == 0 })
}

// taskOptions are those that each component of a step needs for itself.
func (s Spec) taskOptions(c component) []string {
	options := []string{fmt.Sprintf("--ntasks=%d", len(c.ranks)), "--overcommit", "--cpu-bind=none"}
	if len(s.allocation.Components) > 1 {
		options = append(options, fmt.Sprintf("--het-group=%d", c.index))
	}
	return options
}

// srun places each task on its line of a hostfile. One task's end does not end the others.
func srun(s Spec, hosts, program []string, writeFile func(string) string) command {
	cmd := s.srunStep(s.Program)
	cmd.argv = append(cmd.argv, "--input=none", "--kill-on-bad-exit=0", "--no-kill", "--wait=0")
	if s.allocates() {
		// Other jobs on the nodes would spoil the figures.
		cmd.env = nil
		cmd.argv = append(cmd.argv, "--exclusive")
	}
	for i, c := range s.components(hosts) {
		if i > 0 {
			cmd.argv = append(cmd.argv, ":")
		}
		var hostfile strings.Builder
		for _, rank := range c.ranks {
			fmt.Fprintln(&hostfile, hosts[rank])
		}
		// Since 23.11, Slurm refuses --nodes with this distribution. The last value of an option wins.
		placement := []string{"--distribution=arbitrary", "--nodelist=" + writeFile(hostfile.String())}
		cmd.argv = slices.Concat(cmd.argv, s.taskOptions(c), placement, s.LauncherArgs, program)
		cmd.ranks = append(cmd.ranks, c.ranks...)
	}
	return cmd
}

// allocates says whether srun will have to ask for nodes.
func (s Spec) allocates() bool {
	return s.Launcher == Srun && s.slurmJob == "" && os.Getenv("SLURM_JOB_ID") == ""
}

// slurmShell is like remoteShell, for a host of the job.
func (s Spec) slurmShell(host string) command {
	program := "srun"
	if s.Launcher == Srun {
		program = s.Program
	}
	s.callsMPI = false
	cmd := s.srunStep(program)
	cmd.argv = slices.Concat(cmd.argv, s.taskOptions(s.components([]string{host})[0]), []string{"--nodes=1", "--nodelist=" + host, "sh"})
	cmd.label = host + ": "
	return cmd
}

// queued reads srun's stderr to see whether it waits its turn. A wait for a node that is down
// does not count, since it may never end.
func queued(stderr string) bool {
	return strings.Contains(stderr, "queued and waiting for resources") &&
		!strings.Contains(stderr, "has been allocated resources") && !strings.Contains(stderr, "Required node not available")
}
