package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/collect"
	"github.com/mpibench/mpibench/internal/judge/gate"
	"github.com/mpibench/mpibench/internal/read/batchpool"
	"github.com/mpibench/mpibench/internal/render/console"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newDoctorCommand) }

type doctorCommand struct {
	*cobra.Command
	site           *doctorSite
	result         *results.Result
	pool, out      string
	format, failOn *choice
}

func newDoctorCommand() *cobra.Command {
	c := &doctorCommand{Command: &cobra.Command{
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
	}}
	c.Flags().SortFlags = false
	c.site = addDoctorSite(c.Command)
	c.result = collect.NewResult(results.KindDoctor)
	c.result.Doctor = &results.Doctor{}
	specFlag(c.Command, &c.result.Specification)
	skipFlag(c.Command, &c.result.Doctor.Skipped)
	c.Flags().StringVar(&c.pool, "azure-pool", "", "check the Azure Batch pool in this JSON `file`, offline")
	c.Flags().StringVar(&c.out, "out", "", "`folder` to save the result and its report in (default: save nothing)")
	c.format, c.failOn = formatFlag(c.Command, verdictFormats...), failOnFlag(c.Command)
	c.RunE = func(*cobra.Command, []string) error { return c.run() }
	return c.Command
}

func (c *doctorCommand) run() (err error) {
	result := c.result
	hasPool := c.Flags().Changed("azure-pool")
	if hasPool {
		if result.Doctor.Pools, err = batchpool.Read(c.pool); err != nil {
			return fmt.Errorf("--azure-pool: %w", err)
		}
	}
	var out *store.Output
	if c.out != "" {
		out = store.New(c.out, console.New(c.ErrOrStderr()).Note)
	}
	defer out.Close()
	if hasPool && !c.site.wanted() {
		if err := out.Begin(); err != nil {
			return err
		}
		return c.finish(out, result, nil)
	}
	return c.site.examine(c.Context(), out, result, func(failure error) error { return c.finish(out, result, failure) })
}

// finish saves and prints the result, and returns the exit error.
func (c *doctorCommand) finish(out *store.Output, result *results.Result, failure error) error {
	collect.Conclude(result, failure)
	if err := errors.Join(failure, finish(c.Command, c.format.value, out, result)); err != nil {
		return err
	}
	return gateExit(gate.Of(result), c.failOn)
}
