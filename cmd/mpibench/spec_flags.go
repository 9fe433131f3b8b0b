package main

import (
	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/judge/specify"
	"github.com/mpibench/mpibench/results"
)

// specFlag adds --spec, which reads its file at once.
func specFlag(cmd *cobra.Command, into **results.Specification) {
	parsedFlag(cmd.Flags(), into, "spec", "judge the hosts against the specification in this `file`", specify.Load)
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
