package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/present"
	"github.com/mpibench/mpibench/internal/store"
)

func init() { commands = append(commands, newCompareCommand) }

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Say whether anything got slower between two results",
		Long: `Say what got slower between two results, by how much, how sure that is, and what else changed.
Each is a result's folder or file, or the output of a tool that 'mpibench import' reads.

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
	criteria := addCriteriaFlags(cmd)
	format := formatFlag(cmd, slices.Concat(documentFormats, []string{"html", "junit"})...)
	out := cmd.Flags().String("out", "", "`folder` to save the comparison in, as JSON, HTML and JUnit XML")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return faultExit(presenter(cmd, format.value).Comparison(args[0], args[1], criteria(), store.Folder(*out)))
	}
	return cmd
}

// addCriteriaFlags adds the flags of compare that run --baseline has too. Call the result once they are parsed.
func addCriteriaFlags(cmd *cobra.Command) func() present.Criteria {
	limits, flags := compare.DefaultLimits(), cmd.Flags()
	flags.Var((*percentValue)(&limits.Threshold), "threshold", "the smallest change that counts")
	flags.Var((*percentValue)(&limits.TailThreshold), "tail-threshold", "the same for the 99th percentile of latency")
	flags.Var((*percentValue)(&limits.Tolerance), "tolerance", "the same where a side has only one launch")
	failOn := choiceFlag(cmd, "fail-on", string(compare.Regression), "the mildest verdict that gives exit code 1",
		string(compare.Regression), string(compare.Inconclusive))
	return func() present.Criteria {
		return present.Criteria{Limits: limits, Strict: failOn.value == string(compare.Inconclusive)}
	}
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
