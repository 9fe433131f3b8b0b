package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/collect/targets"
	"github.com/mpibench/mpibench/internal/judge/specify"
	"github.com/mpibench/mpibench/internal/read"
)

func init() { commands = append(commands, newSpecCommand) }

func newSpecCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "spec [RESULT]",
		Short: "Print a specification, to edit, from hosts that are known to be good",
		Long: `Print a specification, to edit, from hosts that are known to be good. Give it to --spec.

It checks the hosts, which loads the network, or reads a saved RESULT of check or doctor.`,
		Example: `  mpibench spec --hosts 'n[1-4]' > nodes.yaml`,
		Args:    cobra.MaximumNArgs(1),
	}
	check := newCheckCommand()
	check.options.OneHostWillDo = true
	cmd.Flags().SortFlags = false
	for name := range strings.FieldsSeq(`hosts hostfile partition exclude launcher launcher-args remote-shell interface
		port-range budget timeout path streams wait device exclude-device gid-index service-level traffic-class
		mpi-library skip out ` + targets.PodFlags) {
		cmd.Flags().AddFlag(check.Flags().Lookup(name))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		result := check.result
		check.SetContext(cmd.Context())
		check.SetOut(cmd.ErrOrStderr())
		check.SetErr(cmd.ErrOrStderr())
		switch {
		case len(args) == 0:
			err = check.run()
		case cmd.Flags().NFlag() > 0:
			err = errors.New("give either a saved result or flags, and name hosts with --hosts")
		default:
			result, err = read.Result(args[0])
		}
		if verdict, judged := errors.AsType[exitError](err); judged {
			return exitError{verdict.code, specify.ErrNotGood}
		} else if err != nil || len(args) == 0 && !result.Complete { // a launcher's other ranks have no result
			return err
		}
		return specify.Write(cmd.OutOrStdout(), result)
	}
	return cmd
}
