package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newCompareCommand) }

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Say whether anything got slower between two results",
		Long: `Say what got slower between two results, by how much, how sure that is, and what else changed.
Each is a result's folder or file, or the output of OSU, IMB, perftest or nccl-tests.

The verdict is regression (exit code 1), improvement, no-change or inconclusive.`,
		Example: `  mpibench compare before after
  mpibench compare --format junit --fail-on inconclusive before after > mpibench.xml
  mpibench compare osu_bw-2019.txt osu_bw-today.txt`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("compare takes two results, the old and the new; 'mpibench import' joins several logs into one")
			}
			return nil
		},
	}
	gate := addGateFlags(cmd)
	format := formatFlag(cmd, slices.Concat(documentFormats, []string{"html", "junit"})...)
	out := cmd.Flags().String("out", "", "`folder` to save the comparison in, as JSON, HTML and JUnit XML")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		before, err := loadResult(args[0])
		if err != nil {
			return err
		}
		after, err := loadResult(args[1])
		if err != nil {
			return err
		}
		if before.Name == after.Name {
			before.Name, after.Name = filepath.Clean(args[0]), filepath.Clean(args[1])
		}
		err = gate.judge(cmd.OutOrStdout(), format.value, store.Folder(*out), before, after)
		if _, judged := errors.AsType[exitError](err); *out != "" && (err == nil || judged) {
			newProgress(cmd.ErrOrStderr()).note("Saved in " + *out)
		}
		return err
	}
	return cmd
}

// gateFlags are the flags of compare that run --baseline has too.
type gateFlags struct {
	limits compare.Limits
	failOn *choice
}

func addGateFlags(cmd *cobra.Command) *gateFlags {
	g := &gateFlags{limits: compare.DefaultLimits()}
	cmd.Flags().Var((*percentValue)(&g.limits.Threshold), "threshold", "the smallest change that counts")
	cmd.Flags().Var((*percentValue)(&g.limits.TailThreshold), "tail-threshold", "the same for the 99th percentile of latency")
	cmd.Flags().Var((*percentValue)(&g.limits.Tolerance), "tolerance", "the same where a side has only one launch")
	g.failOn = choiceFlag(cmd, "fail-on", string(compare.Regression), "the mildest verdict that gives exit code 1",
		string(compare.Regression), string(compare.Inconclusive))
	return g
}

func (g *gateFlags) strict() bool { return g.failOn.value == string(compare.Inconclusive) }

// judge compares two results, prints the comparison, saves it if given a folder, and returns the exit error.
func (g *gateFlags) judge(w io.Writer, format string, folder store.Folder, before, after *results.Result) error {
	c, err := compare.Results(before, after, g.limits)
	if err != nil {
		return err
	}
	// Saving comes first, since a reader that closes the pipe ends the process.
	if err := errors.Join(g.save(folder, c), g.print(w, format, c)); err != nil {
		return err
	}
	return g.exit(c)
}

// exit returns the error that gives exit code 1, or nil.
func (g *gateFlags) exit(c *compare.Comparison) error {
	if c.Verdict == compare.Regression || g.strict() && (c.Verdict == compare.Inconclusive || !c.SlowdownRuledOut) {
		return exitError{code: exitFault}
	}
	return nil
}

func (g *gateFlags) print(w io.Writer, format string, c *compare.Comparison) error {
	switch format {
	case "html":
		return view.Comparison(c).WriteHTML(w)
	case "junit":
		return c.WriteJUnit(w, g.strict())
	}
	return printDocument(w, format, view.Comparison(c), c, view.ComparisonRows(c))
}

func (g *gateFlags) save(folder store.Folder, c *compare.Comparison) error {
	if folder == "" {
		return nil
	}
	if err := folder.Make(); err != nil {
		return err
	}
	for name, format := range map[string]string{"comparison.json": "json", "comparison.html": "html", "comparison.xml": "junit"} {
		if err := folder.Write(name, func(w io.Writer) error { return g.print(w, format, c) }); err != nil {
			return err
		}
	}
	return nil
}

// percentValue is a flag such as 5 or 5%.
type percentValue float64

func (p *percentValue) String() string { return fmt.Sprintf("%g%%", float64(*p)) }
func (p *percentValue) Type() string   { return "percent" }

func (p *percentValue) Set(text string) error {
	percent, err := units.ParsePercent(text)
	*p = percentValue(percent)
	return err
}
