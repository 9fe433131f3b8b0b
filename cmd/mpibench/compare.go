package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/present"
	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/internal/store"
)

func init() { commands = append(commands, newCompareCommand) }

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Say whether anything got slower between two results",
		Long: `Say what got slower between two results, by how much, how sure that is, and what else changed.
Each is a result's folder or file, or the output of a tool that 'mpibench import' reads.
OLD may also be a folder of earlier results, which shows how far runs drift.

The verdict is regression (exit code 1), improvement, no-change or inconclusive.`,
		Example: `  mpibench compare before after
  mpibench compare nightly after --probe latency,bandwidth --threshold 5,latency=15
  mpibench compare --format junit --fail-on possible-slowdown before after > mpibench.xml
  mpibench compare osu_bw-2019.txt osu_bw-today.txt`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("compare takes two results, the old and the new; " +
					"'mpibench import' joins several logs into one")
			}
			return nil
		},
	}
	criteria := addCriteriaFlags(cmd)
	limitsFlag(cmd, criteria, settings.ProbeFlag, "the only `probes` to compare", settings.AddProbes)
	limitsFlag(cmd, criteria, settings.SizesFlag, "the only `sizes` to compare, such as 8,1KiB:1MiB", settings.AddSizes)
	format := formatFlag(cmd, slices.Concat(documentFormats, []string{"html", "junit"})...)
	out := cmd.Flags().String("out", "", "`folder` to save the comparison in, as JSON, HTML and JUnit XML")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return faultExit(presenter(cmd, format.value).Comparison(args[0], args[1], *criteria, store.Folder(*out)))
	}
	return cmd
}

// addCriteriaFlags adds the flags of compare that run has too.
func addCriteriaFlags(cmd *cobra.Command) *present.Criteria {
	by, flags := &present.Criteria{Limits: compare.DefaultLimits(), FailOn: compare.OnRegression}, cmd.Flags()
	limitsFlag(cmd, by, "threshold", "the smallest change that counts, in `percent`, for all probes or "+
		"as in 5,latency=15 (default 5%)", settings.SetThresholds)
	flags.Var((*percentValue)(&by.TailThreshold), "tail-threshold", "the same for stalls and the 99th percentile")
	flags.Var((*percentValue)(&by.Tolerance), "tolerance", "the same where a side has only one launch")
	failOn := choiceFlag(cmd, "fail-on", string(by.FailOn), "the mildest outcome that gives exit code 1",
		string(compare.OnRegression), string(compare.OnPossibleSlowdown), string(compare.OnInconclusive))
	cmd.PreRun = func(*cobra.Command, []string) { by.FailOn = compare.FailOn(failOn.value) }
	return by
}

func limitsFlag(cmd *cobra.Command, by *present.Criteria, name, usage string, set func(*compare.Limits, string) error) {
	cmd.Flags().Func(name, usage, func(text string) error { return set(&by.Limits, text) })
}

// faultExit returns the error, or else the one that gives exit code 1 if a comparison failed.
func faultExit(failed bool, err error) error {
	if err == nil && failed {
		return exitError{code: exitFault}
	}
	return err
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
