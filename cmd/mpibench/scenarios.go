package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/render"
	"github.com/mpibench/mpibench/scenarios"
)

func init() { commands = append(commands, newScenariosCommand) }

func newScenariosCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scenarios [NAME]",
		Short: "List the built-in scenarios, or print one to edit",
		Example: `  mpibench scenarios
  mpibench scenarios quick > mine.yaml && mpibench run mine.yaml`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: scenarios.Names(),
	}
	format := formatFlag(cmd, documentFormats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return listScenarios(cmd.OutOrStdout(), format.value)
		}
		if format.value != "table" {
			return errors.New("a scenario is printed as YAML; drop --format, or drop the name to list them all")
		}
		source, err := scenarios.Source(args[0])
		if err == nil {
			_, err = io.WriteString(cmd.OutOrStdout(), source)
		}
		return err
	}
	return cmd
}

func listScenarios(w io.Writer, format string) error {
	var all []render.Scenario
	for _, name := range scenarios.Names() {
		plan, errPlan := scenarios.Load(name)
		source, errSource := scenarios.Source(name)
		if err := errors.Join(errPlan, errSource); err != nil {
			return err
		}
		all = append(all, render.DescribeScenario(plan, source))
	}
	return render.Scenarios(all).Write(w, format)
}
