//go:build !linux

package main

import (
	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/sys"
)

func init() {
	for _, name := range []string{"check", "spec"} {
		commands = append(commands, func() *cobra.Command {
			return &cobra.Command{
				Use: name, Hidden: true, DisableFlagParsing: true,
				RunE: func(*cobra.Command, []string) error { return sys.Supported() },
			}
		})
	}
}
