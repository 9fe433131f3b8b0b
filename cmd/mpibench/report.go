package main

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/judge/gate"
	"github.com/mpibench/mpibench/internal/read"
	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/render/console"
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
output of OSU, IMB, perftest or nccl-tests. Several are overlaid.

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
		r, err := loadReport(args, format.value, specification)
		if err != nil {
			return err
		}
		folder, notes := store.Folder(*out), console.New(cmd.ErrOrStderr())
		if err := folder.MakeForReportOf(args); err != nil {
			return err
		}
		err = folder.SaveAndShow(r.save, func() error {
			if err := r.print(cmd.OutOrStdout()); err != nil {
				return err
			}
			if !render.IsDocument(format.value) {
				notes.Tell(render.Caveats(r.Results, r.LeftOut)...)
			} else if folder == "" && format.value == "table" {
				notes.Note("\nAdd --out FOLDER for the HTML page and the plots.")
			}
			return nil
		}, notes.Note)
		if err != nil || failOn.value == "never" {
			return err
		}
		return gateExit(r.gate(), failOn)
	}
	return cmd
}

// report is what the command shows: results overlaid, or their trend.
type report struct {
	*read.History
	gate  func() gate.Gate
	save  func(store.Folder) error
	print func(io.Writer) error
}

func loadReport(paths []string, format string, specification *results.Specification) (r *report, err error) {
	r = &report{History: new(read.History)}
	r.print = func(w io.Writer) error { return printResults(w, format, r.Results...) }
	if len(paths) > 1 || !read.IsHistory(paths[0]) {
		r.Results, err = read.Results(paths...)
		r.save = reportSaver(r.Results...)
		r.gate = func() gate.Gate { return gate.Of(r.Results...) }
		return r, cmp.Or(err, read.Respecify(r.Results, specification))
	}
	r.History, err = read.LoadHistory(paths[0], specification)
	if err != nil {
		return nil, err
	}
	printout, verdict := render.History(r.History)
	r.save, r.gate = printout.Save, func() gate.Gate { return verdict }
	if render.IsDocument(format) || format == "json" || len(r.Results) == 0 { // other formats export each run's figures
		r.print = printout.In(format)
	}
	return r, nil
}

// printResults is reports.Write, except that the JSON of a lone imported matrix is its verdict, as for a check.
func printResults(w io.Writer, format string, rs ...*results.Result) error {
	if format == "json" && len(rs) == 1 && render.HasVerdict(rs[0]) {
		return render.Verdict(rs[0]).Write(w, format)
	}
	return reports.Write(w, format, rs...)
}

// reportSaver returns the function that saves the page and the plots of results.
func reportSaver(rs ...*results.Result) func(store.Folder) error {
	return func(folder store.Folder) error { return reports.Save(string(folder), rs...) }
}

// finish saves a result with its page and plots, and prints it.
func finish(cmd *cobra.Command, format string, out *store.Output, result *results.Result) error {
	show := func() error { return printResults(cmd.OutOrStdout(), format, result) }
	return out.Finish(result, reportSaver(result), show)
}
