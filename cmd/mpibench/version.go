package main

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newVersionCommand) }

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Show this build's version, commit and paths", Args: cobra.NoArgs}
	format := formatFlag(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		build := struct {
			results.Tool
			System string         `json:"system"`
			Paths  []results.Path `json:"paths"`
		}{version.Tool(), runtime.GOOS + "/" + runtime.GOARCH, version.Paths()}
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

func describePaths(paths []results.Path) string {
	if len(paths) == 0 {
		return "none: measuring needs Linux, so this build only reads results"
	}
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = string(path)
	}
	if !version.Cgo {
		return strings.Join(names, ", ") + "; rdma and mpi need a build with cgo"
	}
	return strings.Join(names, ", ")
}
