package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/read/batchpool"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newDoctorCommand) }

type doctorCommand struct {
	*cobra.Command
	site           *doctorSite
	pool, out      string
	format, failOn *choice
}

func newDoctorCommand() *cobra.Command {
	c := &doctorCommand{Command: &cobra.Command{
		Use:   "doctor",
		Short: "Check that hosts are set up so that MPI jobs can run",
		Long: `Check that hosts are set up so that MPI jobs can run. It sends no load.

It looks from inside a rank on each host, names the odd one out, and exits with 1 on a fault.
With --azure-pool and no hosts, it checks only that file.`,
		Example: `  mpibench doctor --hosts 'n[1-8]'
  srun --mpi=pmix mpibench doctor --program ./solver
  mpibench doctor --azure-pool pool.json`,
		Args: hostsAreFlags,
	}}
	c.Flags().SortFlags = false
	c.site = addDoctorSite(c.Command)
	c.Flags().StringVar(&c.pool, "azure-pool", "", "check the Azure Batch pool in this JSON `file`, offline")
	c.Flags().StringVar(&c.out, "out", "", "`folder` to save the result and its report in (default: save nothing)")
	c.format, c.failOn = formatFlag(c.Command, documentFormats...), failOnFlag(c.Command)
	c.RunE = func(*cobra.Command, []string) error { return c.run() }
	return c.Command
}

func (c *doctorCommand) run() (err error) {
	result := &results.Result{Kind: results.KindDoctor, Tool: version.Tool(), Started: time.Now().UTC(), Doctor: &results.Doctor{}}
	hasPool := c.Flags().Changed("azure-pool")
	if hasPool {
		if result.Doctor.Pools, err = batchpool.Read(c.pool); err != nil {
			return fmt.Errorf("--azure-pool: %w", err)
		}
	}
	if hasPool && !c.site.wanted() {
		return c.report(result, nil)
	}
	return c.site.visit(c.Context(), func(examine func(context.Context, *results.Result) error) error {
		return c.report(result, examine)
	})
}

// report completes the result, if it has hosts to examine, and prints and saves it.
func (c *doctorCommand) report(result *results.Result, examine func(context.Context, *results.Result) error) (err error) {
	var folder store.Folder
	if c.out != "" {
		if folder, err = store.Create(c.out); err != nil {
			return err
		}
		defer folder.Release()
	}
	if examine != nil {
		if err = examine(c.Context(), result); err != nil {
			result.StopReason = err.Error()
		}
	}
	result.Complete, result.Finished = err == nil, time.Now().UTC()
	err = errors.Join(err, printDoctor(c.OutOrStdout(), c.format.value, result))
	if c.out != "" {
		if saveErr := errors.Join(folder.Write(store.ResultFile, result.Write), view.Doctor(result).Save(folder)); saveErr != nil {
			return errors.Join(err, saveErr)
		}
		c.PrintErrf("Saved in %s\n", folder)
	}
	if err != nil {
		return err
	}
	return findingsExit(setup.Judge(result), c.failOn)
}

// doctorOutput is the JSON of doctor.
type doctorOutput struct {
	Kind     results.Kind      `json:"kind"`
	Complete bool              `json:"complete"`
	Findings []results.Finding `json:"findings"`
}

// printDoctor prints the verdict on a result of doctor, in one of documentFormats.
func printDoctor(w io.Writer, format string, r *results.Result) error {
	// Lists are [] and never null, so that scripts can loop over them.
	data := doctorOutput{r.Kind, r.Complete, append([]results.Finding{}, setup.Judge(r)...)}
	return printDocument(w, format, view.Doctor(r), data, view.FindingRows(data.Findings))
}
