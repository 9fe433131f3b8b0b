//go:build manual

package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/mpibench/mpibench/internal/base/version"
)

// Only the build that writes the man pages has this command, so that users' binaries carry no Markdown renderer.
func init() {
	commands = append(commands, func() *cobra.Command {
		return &cobra.Command{
			Use: "manual FOLDER", Hidden: true, Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				cmd.Root().DisableAutoGenTag = true
				header := &doc.GenManHeader{Source: "mpibench " + version.Tool().Version, Manual: "mpibench manual"}
				return doc.GenManTree(cmd.Root(), header, args[0])
			},
		}
	})
}
