package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words, in any letter case.
type choice struct {
	value   string
	allowed []string
}

// choiceFlag adds a choice to a command, with the words listed in its help and completed by shells.
func choiceFlag(cmd *cobra.Command, name, initial, usage string, allowed ...string) *choice {
	c := &choice{value: initial, allowed: allowed}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return c
}

// formatFlag adds --format, whose default is table.
func formatFlag(cmd *cobra.Command, formats ...string) *choice {
	return choiceFlag(cmd, "format", "table", "what to print", formats...)
}

// outFlag adds --out, for store.New.
func outFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("out", "", "`folder` to save in (default: a new one under mpibench-results/)")
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "word" }

func (c *choice) Set(text string) error {
	word := strings.ToLower(strings.TrimSpace(text))
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = word
	return nil
}
