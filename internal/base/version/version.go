// Package version identifies this build.
package version

import (
	"runtime/debug"

	"github.com/mpibench/mpibench/results"
)

// The Makefile sets commit through the linker, since go build records one only when it may.
var (
	version = "0.2.0"
	commit  string
)

// Tool returns the version and, where it is known, the commit.
func Tool() results.Tool {
	tool := results.Tool{Version: version, Commit: commit}
	if info, ok := debug.ReadBuildInfo(); ok && commit == "" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				tool.Commit = setting.Value
			}
		}
	}
	return tool
}
