package main

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newVersionCommand) }

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Show this build's version, commit and paths", Args: cobra.NoArgs}
	format := formatFlag(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		build := struct {
			results.Tool
			System string   `json:"system"`
			Paths  []string `json:"paths"`
		}{version.Tool(), runtime.GOOS + "/" + runtime.GOARCH, paths.Names(paths.Built)}
		doc := page.Document{Title: "mpibench " + build.Version}
		doc.Add(page.Facts{
			{Name: "Commit", Value: cmp.Or(build.Commit, "unknown")},
			{Name: "Built", Value: fmt.Sprintf("for %s with %s", build.System, runtime.Version())},
			{Name: "Paths", Value: describePaths(build.Paths)},
		})
		return printDocument(cmd.OutOrStdout(), format.value, doc, build, page.Table{})
	}
	return cmd
}

func describePaths(built []string) string {
	lacking := paths.Names(func(d *transport.Driver) bool { return !paths.Built(d) })
	switch {
	case len(built) == 0:
		return "none: measuring needs Linux, so this build only reads results"
	case len(lacking) > 0:
		return strings.Join(built, ", ") + "; " + strings.Join(lacking, " and ") + " need a build with cgo"
	}
	return strings.Join(built, ", ")
}
