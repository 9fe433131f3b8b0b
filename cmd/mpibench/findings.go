package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/judge/gate"
	"github.com/mpibench/mpibench/results"
)

// hostsAreFlags refuses arguments, which are most likely hosts.
func hostsAreFlags(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments, and got %q; name hosts with --hosts 'n1,n2' or --hostfile FILE",
			cmd.Name(), args[0])
	}
	return nil
}

// failOnFlag adds --fail-on, for gateExit.
func failOnFlag(cmd *cobra.Command) *choice {
	return choiceFlag(cmd, "fail-on", string(results.SeverityFail), "the mildest finding that gives exit code 1",
		string(results.SeverityFail), string(results.SeverityWarn))
}

// gateExit returns the error that gives a verdict's exit code, or nil.
func gateExit(g gate.Gate, failOn *choice) error {
	switch {
	case g.Undecided && !g.Failed:
		return exitError{code: exitFailed}
	case g.Failed || g.Warned && failOn.value == string(results.SeverityWarn):
		return exitError{code: exitFault}
	}
	return nil
}
