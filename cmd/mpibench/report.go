package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/reports"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newReportCommand) }

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report RESULT...",
		Short: "Render saved results again; several are overlaid",
		Long: `Render saved results again. A RESULT is an output folder, its result.json, or the
output of a tool that 'mpibench import' reads. Several are overlaid.

A folder of dated results gives their trend: where runs shifted, and which hosts and ports
of checks keep failing or have declined.`,
		Example: `  mpibench report before after --out both
  mpibench report nightly --format prometheus
  mpibench report mpibench-results --out trend --fail-on fail
  mpibench report new-rack --spec nodes.yaml`,
	}
	format := formatFlag(cmd, reports.Formats()...)
	out := cmd.Flags().String("out", "", "`folder` to save the page and the plots in (default: save nothing)")
	var specification *results.Specification
	specFlag(cmd, &specification)
	failOn := choiceFlag(cmd, "fail-on", "never", "exit as check does for findings of this severity",
		"never", "fail", "warn")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("give a result to report: a folder that --out named, or one under mpibench-results/")
		}
		verdict, err := presenter(cmd, format.value).Report(args, specification, store.Folder(*out))
		if err != nil || failOn.value == "never" {
			return err
		}
		return gateExit(verdict(), failOn)
	}
	return cmd
}
