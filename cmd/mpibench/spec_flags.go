package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/judge/specify"
	"github.com/mpibench/mpibench/results"
)

// fileFlag adds a flag whose file is read by load just before the command runs, so that --help does not need it.
func fileFlag[T any](cmd *cobra.Command, into *T, name, usage string, load func(path string) (T, error)) {
	path, earlier := cmd.Flags().String(name, "", usage), cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed(name) {
			loaded, err := load(*path)
			if err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
			*into = loaded
		}
		if earlier == nil {
			return nil
		}
		return earlier(cmd, args)
	}
}

// specFlag adds --spec.
func specFlag(cmd *cobra.Command, into **results.Specification) {
	fileFlag(cmd, into, "spec", "judge the hosts against the specification in this `file`", specify.Load)
}

// skipFlag adds --skip, for the codes of doctor's findings.
func skipFlag(cmd *cobra.Command, into *[]string) {
	cmd.Flags().Func("skip", "leave out doctor's checks with these `codes`, such as mpi-hello",
		func(list string) error {
			codes, err := setup.ParseCodes(list)
			*into = append(*into, codes...)
			return err
		})
	complete(cmd, "skip", setup.Codes())
}
