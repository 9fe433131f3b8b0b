package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Scenario is one row in the list of built-in scenarios.
type Scenario struct {
	Name          string  `json:"name"`
	BudgetSeconds float64 `json:"budget_seconds"`
	Repeats       int     `json:"repeats"`
	Points        int     `json:"points"`
	Description   string  `json:"description"`
}

// DescribeScenario sums up a scenario. Its description is the comment on the first line of its source.
func DescribeScenario(plan results.Plan, source string) Scenario {
	comment, _, _ := strings.Cut(source, "\n")
	s := Scenario{plan.Scenario, plan.Budget.Seconds(), plan.Repeats, 0, strings.Trim(comment, "# \r")}
	for _, sweep := range plan.Probes {
		s.Points += len(sweep.Sizes) + len(sweep.Rewritten)
	}
	return s
}

// Scenarios is the list of built-in scenarios.
func Scenarios(all []Scenario) Printout {
	rows := page.Table{Columns: []page.Column{
		{Heading: "name"}, {Heading: "budget_seconds", Numeric: true}, {Heading: "repeats", Numeric: true},
		{Heading: "points", Numeric: true}, {Heading: "description"},
	}}
	for _, s := range all {
		rows.Rows = append(rows.Rows, []string{
			s.Name, strconv.Itoa(int(s.BudgetSeconds)), strconv.Itoa(s.Repeats), strconv.Itoa(s.Points), s.Description,
		})
	}
	shown := page.Table{Columns: slices.Clone(rows.Columns), Rows: rows.Rows}
	for i, heading := range []string{"Name", "Budget (s)", "Repeats", "Points", "Description"} {
		shown.Columns[i].Heading = heading
	}
	doc := page.Document{Blocks: []page.Block{
		shown,
		page.Paragraph("To make your own, print one and edit it:"),
		page.Code("mpibench scenarios quick > mine.yaml\nmpibench run mine.yaml"),
	}}
	return New(doc, map[string][]Scenario{"scenarios": all}, rows)
}
