//go:build linux

package launch

import (
	"cmp"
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

// srunStep is an srun for so many tasks, lacking only their placement and program.
func (s Spec) srunStep(program string, tasks int) command {
	argv := []string{
		program, "--job-name=mpibench", fmt.Sprintf("--ntasks=%d", tasks),
		"--overcommit", "--cpu-bind=none", "--export=ALL", "--mpi=" + cmp.Or(s.PMI, "none"),
	}
	if s.slurmJob != "" {
		argv = append(argv, "--jobid="+s.slurmJob)
	}
	return command{argv: argv, env: slices.Clone(sharedStep), omit: jobShape, grace: launcherGrace, guarded: true}
}

// srun places each task on its line of the hostfile. One task's end does not end the others.
func srun(s Spec, hosts []string, hostfile string) (command, string) {
	cmd := s.srunStep(s.Program, len(hosts)) // since 23.11, Slurm refuses --nodes with this distribution
	cmd.env = append(cmd.env, "SLURM_HOSTFILE="+hostfile)
	cmd.argv = append(cmd.argv, "--distribution=arbitrary", "--input=none", "--kill-on-bad-exit=0", "--no-kill", "--wait=0")
	if s.allocates() {
		// Other jobs on the nodes would spoil the figures.
		cmd.env = slices.DeleteFunc(cmd.env, func(pair string) bool { return slices.Contains(sharedStep, pair) })
		cmd.argv = append(cmd.argv, "--exclusive")
	}
	cmd.argv = append(cmd.argv, s.LauncherArgs...) // the last value of an option wins
	return cmd, strings.Join(hosts, "\n") + "\n"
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
	s.PMI = ""
	cmd := s.srunStep(program, 1)
	cmd.argv, cmd.label = append(cmd.argv, "--nodes=1", "--nodelist="+host, "sh"), host+": "
	return cmd
}

// queued reads srun's stderr to see whether it waits its turn. A wait for a node that is down
// does not count, since it may never end.
func queued(stderr string) bool {
	return strings.Contains(stderr, "queued and waiting for resources") &&
		!strings.Contains(stderr, "has been allocated resources") && !strings.Contains(stderr, "Required node not available")
}
