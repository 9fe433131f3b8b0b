package render

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Version describes this build, given the paths that it has and those that it lacks.
func Version(paths, lacking []string) Printout {
	build := struct {
		results.Tool
		System string   `json:"system"`
		Paths  []string `json:"paths"`
	}{version.Tool(), runtime.GOOS + "/" + runtime.GOARCH, paths}
	pathWords := strings.Join(paths, ", ")
	if len(paths) == 0 {
		pathWords = "none: measuring needs Linux or Windows, so this build only reads results"
	} else if len(lacking) > 0 && runtime.GOOS != "linux" {
		pathWords += "; " + strings.Join(lacking, " and ") + " need Linux"
	} else if len(lacking) > 0 {
		pathWords += "; " + strings.Join(lacking, " and ") + " need a build with cgo"
	}
	doc := page.Document{Title: "mpibench " + build.Version}
	doc.Add(page.Facts{
		{Name: "Commit", Value: cmp.Or(build.Commit, "unknown")},
		{Name: "Built", Value: fmt.Sprintf("for %s with %s", build.System, runtime.Version())},
		{Name: "Paths", Value: pathWords},
	})
	return New(doc, build, page.Table{})
}
