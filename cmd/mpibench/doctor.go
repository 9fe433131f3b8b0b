package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/collect/setup"
	"github.com/mpibench/mpibench/internal/collect/setup/program"
	"github.com/mpibench/mpibench/internal/judge/gate"
	"github.com/mpibench/mpibench/internal/read/batchpool"
	"github.com/mpibench/mpibench/internal/render/console"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newDoctorCommand) }

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that hosts are set up so that MPI jobs can run",
		Long: `Check that hosts are set up so that MPI jobs can run. It sends no load.

It looks from inside a rank on each host, names the odd one out, and exits with 1 on a fault.
With --local, or inside a Slurm Prolog, Epilog or HealthCheckProgram, it checks this host alone.
With --azure-pool and no hosts, it checks only that file.`,
		Example: `  mpibench doctor --hosts 'n[1-8]'
  srun --mpi=pmix mpibench doctor --program ./solver
  mpibench doctor --local --spec nodes.yaml
  mpibench doctor --azure-pool pool.json`,
		Args: hostsAreFlags,
	}
	result, plan := collect.NewResult(results.KindDoctor), results.Plan{Timeout: 10 * time.Second}
	result.Doctor = &results.Doctor{}
	flags := cmd.Flags()
	flags.SortFlags = false
	hosts := addHostFlags(cmd)
	request := setup.Request{Hosts: &hosts.Request}
	flags.BoolVar(&request.Local, "local", false,
		"check this host alone, with no launcher (default inside a Slurm Prolog)")
	cmd.MarkFlagsMutuallyExclusive("local", "hosts", "hostfile", "partition", "selector")
	addSettingFlag(cmd, &plan, "exclude-device", "RDMA `devices` to leave alone, each NAME[:PORT]")
	addSettingFlag(cmd, &plan, "mpi-library", "the libmpi `file` to check (default: the launcher's own)")
	addSettingFlag(cmd, &plan, "timeout", "`time` for which a host may be silent (default 10s)")
	parsedFlag(flags, &request.Program, "program",
		"check that this executable `file`, and all that it needs, is the same on every host", program.Locate)
	specFlag(cmd, &result.Specification)
	skipFlag(cmd, &result.Doctor.Skipped)
	fileFlag(cmd, &result.Doctor.Pools, "azure-pool", "check the Azure Batch pool in this JSON `file`, offline",
		batchpool.Read)
	folder := flags.String("out", "", "`folder` to save the result and its report in (default: save nothing)")
	format, failOn := formatFlag(cmd, verdictFormats...), failOnFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		var out *store.Output
		if *folder != "" {
			out = store.New(*folder, console.New(cmd.ErrOrStderr()).Note)
		}
		hosts.apply(&plan.Network)
		request.Network, request.Timeout, request.Stderr = plan.Network, plan.Timeout, cmd.ErrOrStderr()
		return setup.Examine(cmd.Context(), request, result, out, func(failure error) error {
			if err := errors.Join(failure, finish(cmd, format.value, out, result)); err != nil {
				return err
			}
			return gateExit(gate.Of(result), failOn)
		})
	}
	return cmd
}
