package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/present"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// commands is filled by each command's file, so that a build has those that its system can run.
var commands []func() *cobra.Command

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "mpibench",
		Short: "Measure and diagnose a cluster's interconnect",
		Example: `  mpibench run                                       # measure this host
  mpibench check --hosts 'n[1-8]'                    # accept new nodes
  mpibench compare before after                      # gate an upgrade
  mpibench advise                                    # see whether RDMA pays off`,
		Version:       version.Tool().Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 100 "))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

// presenter returns what prints a command's answer.
func presenter(cmd *cobra.Command, format string) present.Presenter {
	return present.New(cmd.OutOrStdout(), cmd.ErrOrStderr(), format)
}

// finish saves a result with its page and plots, and prints it.
func finish(cmd *cobra.Command, format string, out *store.Output, result *results.Result) error {
	return presenter(cmd, format).Finish(out, result)
}
