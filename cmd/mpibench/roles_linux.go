package main

import (
	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/interrupt"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/rank/worker"
)

// The roles are hidden commands that mpibench starts itself. They are no part of its interface.
func init() { commands = append(commands, newAgentCommand, newWorkerCommand) }

func newAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use: cluster.AgentCommand, Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			interrupt.EndGracefully(cmd.Context())
			return cluster.Agent(cmd.Context())
		},
	}
}

func newWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use: worker.Command, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return worker.Main() },
	}
}
