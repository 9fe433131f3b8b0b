package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/probes"
)

// documentFormats are those of a command that prints one document.
var documentFormats = []string{"table", "json", "csv", "markdown"}

// verdictFormats add those for monitoring and CI.
var verdictFormats = append(slices.Clone(documentFormats), "prometheus", "junit")

// choice is a flag that takes one of a few words, in any letter case.
type choice struct {
	value   string
	allowed []string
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

// choiceFlag adds a choice to a command, with the words listed in its help and completed by shells.
func choiceFlag(cmd *cobra.Command, name, initial, usage string, allowed ...string) *choice {
	c := &choice{value: initial, allowed: allowed}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(allowed, ", "))
	complete(cmd, name, allowed)
	return c
}

// complete has shells offer the words for a flag.
func complete(cmd *cobra.Command, flag string, words []string) {
	if words != nil {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	}
}

// formatFlag adds --format, whose default is table.
func formatFlag(cmd *cobra.Command, formats ...string) *choice {
	return choiceFlag(cmd, "format", "table", "what to print", formats...)
}

// outFlag adds --out, for store.New.
func outFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("out", "", "`folder` to save in (default: a new one under mpibench-results/)")
}

// parsedFlag adds a flag whose text is read by parse.
func parsedFlag[T any](flags *pflag.FlagSet, into *T, name, usage string, parse func(string) (T, error)) {
	flags.Func(name, usage, func(text string) (err error) {
		*into, err = parse(text)
		return err
	})
}

// positiveFlag is a parsedFlag that refuses zero, which stands for a flag that was not given.
func positiveFlag[T ~float64 | ~int64](
	flags *pflag.FlagSet, into *T, name, usage string, parse func(string) (T, error),
) {
	parsedFlag(flags, into, name, usage, func(text string) (T, error) {
		value, err := parse(text)
		if err == nil && value == 0 {
			err = errors.New("it must be above 0")
		}
		return value, err
	})
}

// addPlanFlags adds the flags that override a scenario. A list may be given in several flags.
func addPlanFlags(cmd *cobra.Command) settings.Overrides {
	given := settings.Overrides{}
	add := func(s settings.Setting) {
		declare(cmd, s)(s.Flag, s.Usage, func(text string) error {
			if earlier, again := given[s.Flag]; again && s.List {
				text = earlier + "," + text
			}
			given[s.Flag] = text
			return nil
		})
		complete(cmd, s.Flag, s.Words)
	}
	names := probes.Names()
	add(settings.Setting{
		Flag: settings.ProbeFlag, Usage: "`probes` to run: " + strings.Join(names, ", "), List: true, Words: names,
	})
	add(settings.Setting{
		Flag: settings.SizesFlag, Usage: "message `sizes`, such as 8,1KiB:1MiB; a range doubles", List: true,
	})
	for _, s := range settings.All {
		add(s)
	}
	return given
}

// parseLabels reads the values of --label.
func parseLabels(typed []string) (map[string]string, error) {
	labels := map[string]string{}
	for _, label := range typed {
		name, value, ok := strings.Cut(label, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--label %q: write it as name=value", label)
		}
		labels[name] = value
	}
	return labels, nil
}
