package main

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/render/page"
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
	format := formatFlag(cmd, "table", "json", "csv", "markdown")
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

type scenarioListing struct {
	Name          string  `json:"name"`
	BudgetSeconds float64 `json:"budget_seconds"`
	Repeats       int     `json:"repeats"`
	Points        int     `json:"points"`
	Description   string  `json:"description"`
}

func listScenarios(w io.Writer, format string) error {
	var all []scenarioListing
	table := page.Table{Columns: []page.Column{
		{Heading: "name"}, {Heading: "budget_seconds", Numeric: true}, {Heading: "repeats", Numeric: true},
		{Heading: "points", Numeric: true}, {Heading: "description"},
	}}
	for _, name := range scenarios.Names() {
		plan, errPlan := scenarios.Load(name)
		source, errSource := scenarios.Source(name)
		if err := errors.Join(errPlan, errSource); err != nil {
			return err
		}
		comment, _, _ := strings.Cut(source, "\n")
		s := scenarioListing{name, plan.Budget.Seconds(), plan.Repeats, 0, strings.Trim(comment, "# \r")}
		for _, sweep := range plan.Probes {
			s.Points += len(sweep.Sizes) + len(sweep.Rewritten)
		}
		all = append(all, s)
		table.Rows = append(table.Rows, []string{
			name, strconv.Itoa(int(s.BudgetSeconds)), strconv.Itoa(s.Repeats), strconv.Itoa(s.Points), s.Description,
		})
	}
	shown := table
	shown.Columns = slices.Clone(table.Columns)
	for i, heading := range []string{"Name", "Budget (s)", "Repeats", "Points", "Description"} {
		shown.Columns[i].Heading = heading
	}
	doc := page.Document{Blocks: []page.Block{
		shown,
		page.Paragraph("To make your own, print one and edit it:"),
		page.Code("mpibench scenarios quick > mine.yaml\nmpibench run mine.yaml"),
	}}
	return printDocument(w, format, doc, map[string][]scenarioListing{"scenarios": all}, table)
}
