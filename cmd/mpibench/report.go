package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newReportCommand) }

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report RESULT...",
		Short: "Render saved results again; several are overlaid",
		Long: `Render saved results again. A RESULT is an output folder, its result.json, or the
output of OSU, IMB, perftest or nccl-tests. Several are overlaid.

A folder of dated results gives their trend, and marks where it shifted.`,
		Example: `  mpibench report before after --out both
  mpibench report nightly --format prometheus
  mpibench report mpibench-results --out trend`,
	}
	format := formatFlag(cmd, resultFormats...)
	out := cmd.Flags().String("out", "", "`folder` to save the page and the plots in (default: save nothing)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("give a result to report: a folder that --out named, or one under mpibench-results/")
		}
		shown, err := loadReport(args)
		if err != nil {
			return err
		}
		if err := prepareReportFolder(*out, args); err != nil {
			return err
		}
		var saveErr error
		if *out != "" { // before printing, which a closed pipe can end
			saveErr = shown.document().Save(store.Folder(*out))
		}
		if err := errors.Join(saveErr, shown.print(cmd.OutOrStdout(), format.value)); err != nil {
			return err
		}
		notes := newProgress(cmd.ErrOrStderr())
		if !slices.Contains([]string{"table", "markdown", "html"}, format.value) {
			for _, caveat := range shown.caveats() {
				notes.note("mpibench: " + caveat)
			}
		}
		switch {
		case *out != "":
			notes.note("Saved in " + *out)
		case format.value == "table":
			notes.note("\nAdd --out FOLDER for the HTML page and the plots.")
		}
		return nil
	}
	return cmd
}

// reportable is what report shows: results, or their trend.
type reportable interface {
	print(w io.Writer, format string) error
	document() page.Document
	// caveats are what a document says, and rows cannot.
	caveats() []string
}

func loadReport(paths []string) (reportable, error) {
	var rs overlaid
	for _, path := range paths {
		r, err := loadResult(path)
		if errors.Is(err, errNoResult) && len(paths) == 1 {
			return loadHistory(path)
		} else if err != nil {
			return nil, err
		}
		rs = append(rs, r)
	}
	if len(curves.Group(rs, func(r *results.Result) string { return r.Name })) < len(rs) {
		for i, r := range rs {
			r.Name = paths[i]
		}
	}
	return rs, nil
}

type overlaid []*results.Result

func (rs overlaid) print(w io.Writer, format string) error { return printResults(w, format, rs...) }
func (rs overlaid) document() page.Document                { return resultsDocument(rs) }

func (rs overlaid) caveats() []string {
	var all []string
	for _, r := range rs {
		if !r.Complete {
			all = append(all, r.Name+" is incomplete")
		}
		if skipped := slices.DeleteFunc(slices.Clone(r.Points), func(p results.Point) bool { return len(p.Values()) > 0 }); len(skipped) > 0 {
			all = append(all, fmt.Sprintf("%s has no figure for %s; --format table says why", r.Name, units.Count(len(skipped), "point")))
		}
		for _, warning := range r.Warnings {
			if warning.Severity != results.SeverityInfo && !hasVerdict(r) {
				all = append(all, r.Name+": "+warning.Message)
			}
		}
	}
	return all
}

// prepareReportFolder makes the folder. It may hold a result only if the report is of that result alone.
func prepareReportFolder(path string, sources []string) error {
	if path == "" {
		return nil
	}
	if held, err := os.Stat(store.Folder(path).Path(store.ResultFile)); err == nil {
		own := slices.ContainsFunc([]string{sources[0], store.Folder(sources[0]).Path(store.ResultFile)}, func(file string) bool {
			source, err := os.Stat(file)
			return err == nil && os.SameFile(source, held)
		})
		if !own || len(sources) > 1 {
			return fmt.Errorf("%s holds a result, whose own report would be lost; give --out another folder", path)
		}
	}
	return store.Folder(path).Make()
}
