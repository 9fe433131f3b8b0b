//go:build !linux

package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func init() {
	for _, name := range []string{"run", "check", "profile"} {
		commands = append(commands, func() *cobra.Command {
			return &cobra.Command{
				Use: name, Hidden: true, DisableFlagParsing: true,
				RunE: func(*cobra.Command, []string) error {
					return fmt.Errorf("%s needs Linux; on this system, use report, compare, import or advise",
						name)
				},
			}
		})
	}
}
