// Package slurm starts processes as one step of a Slurm job. Outside a job, it asks for the nodes.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/child"
)

// Launcher is the default in a job that holds every host.
var Launcher launch.Launcher = launcher{}

type launcher struct{}

func (launcher) Traits() launch.Traits {
	return launch.Traits{Name: "srun", Programs: []string{"srun"}, NeedsHosts: true, StartsMPI: true}
}

func (launcher) Suits(s launch.Spec) bool { return InJob(s) && (s.CallsMPI || !s.AllHere()) }

// InJob says whether srun can start on every host at once, with no new allocation.
func InJob(s launch.Spec) bool {
	_, err := exec.LookPath("srun")
	return err == nil && len(s.Allocation.Components) > 0 && s.InAllocation()
}

func (launcher) Prepare(s launch.Spec) (launch.Spec, error) { return s, nil }

var errOutOfOrder = errors.New("in a heterogeneous job, MPI needs the hosts in the order of its components")

// Start places each task on its line of a hostfile. One task's end does not end the others.
func (launcher) Start(ctx context.Context, g *launch.Group) error {
	s := g.Spec
	var hosts []string
	for _, link := range g.Links {
		hosts = append(hosts, link.Host)
	}
	if node := os.Getenv("SLURMD_NODENAME"); node != "" && len(s.Hosts) == 0 {
		hosts = slices.Repeat([]string{node}, len(hosts))
	}
	components := byComponent(s, hosts)
	order := slices.Concat(components...) // Slurm numbers tasks one component after another
	if s.CallsMPI && !slices.IsSorted(order) {
		return &launch.LauncherError{Err: errOutOfOrder}
	}
	command := func(program []string, saveFile func(string) string) child.Command {
		cmd := step(s, s.Program)
		cmd.Argv = append(cmd.Argv, "--input=none", "--kill-on-bad-exit=0", "--no-kill", "--wait=0")
		if s.JobID == "" && os.Getenv("SLURM_JOB_ID") == "" {
			cmd.Argv, cmd.Env = append(cmd.Argv, "--exclusive"), nil // other jobs on the nodes would spoil the figures
		}
		var separator []string
		for component, tasks := range components {
			if len(tasks) == 0 {
				continue
			}
			var hostfile strings.Builder
			for _, task := range tasks {
				fmt.Fprintln(&hostfile, hosts[task])
			}
			// Since 23.11, Slurm refuses --nodes with this distribution. The last value of an option wins.
			options := append(taskOptions(s, component, len(tasks)),
				"--distribution=arbitrary", "--nodelist="+saveFile(hostfile.String()))
			cmd.Argv = slices.Concat(cmd.Argv, separator, options, s.LauncherArgs, program)
			separator = []string{":"}
		}
		return cmd
	}
	return g.StartTogether(ctx, launch.Together{
		Command: command, RankVariable: "SLURM_PROCID", Order: order, Queued: queued, Ending: Ending,
		Shell: func(host string) child.Command { return Shell(g.Spec, s.Program, host) }, // g.Spec gains the job's ID
	})
}

// Shell is the command for an sh on a host of the job.
func Shell(s launch.Spec, srun, host string) child.Command {
	s.CallsMPI = false
	component := slices.IndexFunc(byComponent(s, []string{host}), func(tasks []int) bool { return len(tasks) > 0 })
	cmd := step(s, srun)
	cmd.Argv = slices.Concat(cmd.Argv, taskOptions(s, component, 1), []string{"--nodes=1", "--nodelist=" + host, "sh"})
	cmd.Label = host + ": "
	return cmd
}

// byComponent returns, for each component of the job, the indexes of the hosts that are in it.
func byComponent(s launch.Spec, hosts []string) [][]int {
	componentOf := map[string]int{}
	for component, names := range s.Allocation.Components {
		for _, name := range names {
			componentOf[name] = component
		}
	}
	all := make([][]int, max(1, len(s.Allocation.Components)))
	for i, host := range hosts {
		all[componentOf[host]] = append(all[componentOf[host]], i)
	}
	return all
}

// SharedStep returns the variables that let a step use all of the job's CPUs on its nodes, beside our
// other steps. A Slurm before 20.11 would refuse the options that do the same.
func SharedStep() []string { return []string{"SLURM_OVERLAP=1", "SLURM_WHOLE=1"} }

// jobShape holds the variables through which srun would inherit the shape that the user gave the job.
var jobShape = strings.Fields(`SLURM_NNODES SLURM_JOB_NUM_NODES SLURM_DISTRIBUTION SLURM_HOSTFILE SLURM_EXACT
	SLURM_NTASKS_PER_NODE SLURM_NTASKS_PER_SOCKET SLURM_NTASKS_PER_CORE SLURM_NTASKS_PER_GPU
	SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK SLURM_TRES_PER_TASK
	SLURM_LABELIO SLURM_STDINMODE SLURM_STDOUTMODE SLURM_STDERRMODE`)

// step is an srun that lacks only its tasks.
func step(s launch.Spec, srun string) child.Command {
	argv := []string{srun, "--job-name=mpibench", "--export=ALL"}
	switch {
	case !s.CallsMPI:
		argv = append(argv, "--mpi=none")
	case s.PMI != "" && os.Getenv("SLURM_MPI_TYPE") == "":
		argv = append(argv, "--mpi="+s.PMI)
	}
	if s.JobID != "" {
		argv = append(argv, "--jobid="+s.JobID)
	}
	return child.Command{Argv: argv, Env: SharedStep(), Omit: jobShape, Guarded: true}
}

// taskOptions are those that each component of a step needs for itself.
func taskOptions(s launch.Spec, component, tasks int) []string {
	options := []string{fmt.Sprint("--ntasks=", tasks), "--overcommit", "--cpu-bind=none"}
	if len(s.Allocation.Components) > 1 {
		options = append(options, fmt.Sprint("--het-group=", component))
	}
	return options
}

// queued does not count a wait for a node that is down, since that may never end.
func queued(stderr string) bool {
	says := func(text string) bool { return strings.Contains(stderr, text) }
	return says("queued and waiting for") && !says("has been allocated") && !says("Required node not available")
}

var (
	// cancelled matches what Slurm prints when a job or step is cancelled, preempted or out of time.
	cancelled = regexp.MustCompile(`(STEP|JOB) \S+ ON \S+ CANCELLED[^*]*|Force Terminated \w+|Job step aborted`)
	// taskEnded matches what srun prints when one task dies.
	taskEnded = regexp.MustCompile(`: tasks? [\d,-]+: `)
)

// Ending is a launch.Together's Ending for srun, or for a launcher that passes on srun's messages.
func Ending(stderr string) (notice string, explained bool) {
	return strings.TrimSpace(cancelled.FindString(stderr)), taskEnded.MatchString(stderr)
}
