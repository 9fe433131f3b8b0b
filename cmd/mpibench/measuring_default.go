//go:build !linux

package main

import (
	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/sys"
)

func init() {
	commands = append(commands, func() *cobra.Command {
		return &cobra.Command{
			Use: "check", Hidden: true, DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error { return sys.Supported() },
		}
	})
}
