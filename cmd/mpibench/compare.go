package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/read"
	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/render/console"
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
				return errors.New("compare takes two results, the old and the new; " +
					"'mpibench import' joins several logs into one")
			}
			return nil
		},
	}
	gate := addGateFlags(cmd)
	format := formatFlag(cmd, slices.Concat(documentFormats, []string{"html", "junit"})...)
	out := cmd.Flags().String("out", "", "`folder` to save the comparison in, as JSON, HTML and JUnit XML")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sides, err := read.Results(args...)
		if err != nil {
			return err
		}
		comparison, verdict, err := gate.judge(sides[0], sides[1])
		if err != nil {
			return err
		}
		save := func(folder store.Folder) error { return render.SaveComparison(folder, comparison) }
		show := func() error { return comparison.Write(cmd.OutOrStdout(), format.value) }
		return cmp.Or(store.Folder(*out).SaveAndShow(save, show, console.New(cmd.ErrOrStderr()).Note), verdict)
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
	cmd.Flags().Var((*percentValue)(&g.limits.TailThreshold), "tail-threshold",
		"the same for the 99th percentile of latency")
	cmd.Flags().Var((*percentValue)(&g.limits.Tolerance), "tolerance", "the same where a side has only one launch")
	g.failOn = choiceFlag(cmd, "fail-on", string(compare.Regression), "the mildest verdict that gives exit code 1",
		string(compare.Regression), string(compare.Inconclusive))
	return g
}

// judge compares two results. The verdict is the error that gives exit code 1, or nil.
func (g *gateFlags) judge(before, after *results.Result) (comparison render.Printout, verdict, err error) {
	c, err := compare.Results(before, after, g.limits)
	if err != nil {
		return comparison, nil, err
	}
	strict := g.failOn.value == string(compare.Inconclusive)
	if c.Verdict == compare.Regression || strict && (c.Verdict == compare.Inconclusive || !c.SlowdownRuledOut) {
		verdict = exitError{code: exitFault}
	}
	return render.Comparison(c, strict), verdict, nil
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
