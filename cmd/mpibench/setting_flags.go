package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/results"
)

// settingNamed returns the setting behind one of run's flags.
func settingNamed(flag string) settings.Setting {
	return settings.All[slices.IndexFunc(settings.All, func(s settings.Setting) bool { return s.Flag == flag })]
}

// declare returns the function that declares a setting's flag.
func declare(cmd *cobra.Command, s settings.Setting) func(name, usage string, set func(string) error) {
	if s.Switch {
		return cmd.Flags().BoolFunc
	}
	return cmd.Flags().Func
}

// addSettingFlag gives check or doctor one of run's flags, read in the same way. An empty usage keeps run's.
func addSettingFlag(cmd *cobra.Command, plan *results.Plan, flag, usage string) {
	setting := settingNamed(flag)
	var given []string
	declare(cmd, setting)(flag, cmp.Or(usage, setting.Usage), func(text string) error {
		given = append(given, text)
		if setting.List {
			text = strings.Join(given, ",")
		}
		return setting.Set(plan, text)
	})
}
