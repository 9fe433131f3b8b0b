package main

import (
	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
)

func init() { commands = append(commands, newVersionCommand) }

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Show this build's version, commit and paths", Args: cobra.NoArgs}
	format := formatFlag(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		lacking := paths.Names(func(d *transport.Driver) bool { return !paths.Built(d) })
		return render.Version(paths.Names(paths.Built), lacking).Write(cmd.OutOrStdout(), format.value)
	}
	return cmd
}
