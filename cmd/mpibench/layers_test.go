package main

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// layers lists the folders of each layer, lowest first. A subfolder that is not listed goes with its parent.
// docs/architecture.md says what each is for.
var layers = [][]string{
	0: {"results", "internal/base"},
	1: {"fabric", "internal/schedule", "probes"},
	2: {"internal/transport", "internal/launch", "internal/handshake"},
	// The transports' conformance suite drives them with the real engine, and only tests import it.
	3: {"internal/rank", "internal/cluster", "internal/job", "internal/transport/transporttest"},
	4: {"internal/judge", "internal/read", "internal/store"},
	5: {"internal/collect", "internal/render"},
	6: {"scenarios", "internal/settings", "reports", "internal/present"},
	7: {"cmd/mpibench", "internal/lab", "bench", "e2e"},
}

// Code that works from saved files alone must not reach the layers that touch hosts, even through another package.
var (
	offlineFolders  = []string{"internal/judge", "internal/read", "internal/render"}
	measuringLayers = []int{2, 3}
)

func TestPackagesKeepToTheirLayers(t *testing.T) {
	for _, system := range []string{"linux", "darwin"} {
		for _, pkg := range listPackages(t, system) {
			own := layerOf(pkg.folder)
			if own < 0 {
				t.Errorf("%s is in no layer; move it into one, or list it here and in docs/architecture.md", pkg.folder)
				continue
			}
			for _, imported := range pkg.imports {
				if layer := layerOf(imported); layer > own {
					t.Errorf("on %s, %s of layer %d imports %s of layer %d", system, pkg.folder, own, imported, layer)
				}
			}
			for _, needed := range pkg.needs {
				if isOffline(pkg.folder) && slices.Contains(measuringLayers, layerOf(needed)) {
					t.Errorf("on %s, %s works from saved files, but needs %s", system, pkg.folder, needed)
				}
			}
		}
	}
}

// layerOf returns -1 for a folder that is in no layer.
func layerOf(folder string) int {
	layer := slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, folder) })
	if layer < 0 && folder != "." {
		return layerOf(path.Dir(folder))
	}
	return layer
}

func isOffline(folder string) bool {
	holds := func(parent string) bool { return strings.HasPrefix(folder+"/", parent+"/") }
	return slices.ContainsFunc(offlineFolders, holds)
}

// listedPackage has the module's own packages that one imports, and all that it needs, as folders.
// What only its tests import is left out.
type listedPackage struct {
	folder         string
	imports, needs []string
}

func listPackages(t *testing.T, system string) []listedPackage {
	t.Helper()
	const module = "github.com/mpibench/mpibench/"
	const format = `{{.ImportPath}};{{join .Imports " "}};{{join .Deps " "}}`
	list := exec.CommandContext(t.Context(), "go", "list", "-f", format, module+"...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system), t.Output()
	out, err := list.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list named no packages: %v", err)
	}
	ownFolders := func(paths string) (folders []string) {
		for importPath := range strings.FieldsSeq(paths) {
			if folder, own := strings.CutPrefix(importPath, module); own {
				folders = append(folders, folder)
			}
		}
		return folders
	}
	var all []listedPackage
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(line, ";")
		folder := strings.TrimPrefix(fields[0], module)
		all = append(all, listedPackage{folder, ownFolders(fields[1]), ownFolders(fields[2])})
	}
	return all
}
