package program

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/results"
)

// managedRuntime is the .NET or Mono that would run an assembly.
type managedRuntime struct {
	files  []results.File
	isMono bool
	// folders hold its own assemblies. Mono's also hold its global cache.
	folders []string
	// caches are the folders of the .NET Framework's global cache.
	caches []string
}

func (rt managedRuntime) complete() bool {
	return !slices.ContainsFunc(rt.files, func(f results.File) bool { return f.Problem != "" })
}

// assembly returns the path of one of the runtime's assemblies, or "".
func (rt managedRuntime) assembly(name string) string {
	for _, folder := range rt.folders {
		paths := []string{filepath.Join(folder, name+".dll")}
		if rt.isMono {
			paths = append(glob(folder, "gac", name, "*", name+".dll"), filepath.Join(folder, "4.5", name+".dll"),
				filepath.Join(folder, "4.5/Facades", name+".dll"))
		}
		if path := firstFile(paths...); path != "" {
			return path
		}
	}
	for _, cache := range rt.caches {
		if path := firstFile(glob(cache, name, "*", name+".dll")...); path != "" {
			return path
		}
	}
	return ""
}

// framework is a shared part of .NET, as NAME.runtimeconfig.json asks for it.
type framework struct{ Name, Version, RollForward string }

// findRuntime takes an assembly with no runtimeconfig.json to be for the .NET Framework, which on Linux is Mono.
func findRuntime(path string) (rt managedRuntime) {
	configPath := strings.TrimSuffix(path, filepath.Ext(path)) + ".runtimeconfig.json"
	if !exists(configPath) && onWindows {
		return netFramework()
	}
	if !exists(configPath) {
		mono := command("mono")
		if mono.Problem != "" {
			mono.Problem += ", and an assembly without a " + filepath.Base(configPath) + " needs it"
		}
		return managedRuntime{
			files: []results.File{mono}, isMono: true, folders: []string{filepath.Join(mono.Path, "../../lib/mono")},
		}
	}
	var config struct {
		RuntimeOptions struct {
			RollForward string
			Framework   framework
			Frameworks  []framework
		}
	}
	if err := json.Unmarshal(textfile.Clean(readHead(configPath, 1<<20)), &config); err != nil {
		return managedRuntime{files: []results.File{{Name: filepath.Base(configPath),
			Problem: "is not valid JSON: " + err.Error()}}}
	}
	options := config.RuntimeOptions
	for _, wanted := range append(options.Frameworks, options.Framework) { // a self-contained program has none
		if wanted.Name == "" {
			continue
		}
		wanted.RollForward = cmp.Or(os.Getenv("DOTNET_ROLL_FORWARD"), wanted.RollForward, options.RollForward)
		file := wanted.find(dotnetRoot())
		rt.files = append(rt.files, file)
		rt.folders = append(rt.folders, file.Path)
		if base := "Microsoft.NETCore.App"; wanted.Name != base { // every other framework builds on it
			rt.folders = append(rt.folders, glob(dotnetRoot(), "shared", base, "*")...)
		}
	}
	return rt
}

// dotnetRoot returns the first installation that a job would find.
func dotnetRoot() string {
	registered, _, _ := strings.Cut(string(readHead("/etc/dotnet/install_location", 4096)), "\n")
	for _, root := range []string{
		os.Getenv("DOTNET_ROOT"), filepath.Dir(command("dotnet").Path), registered,
		"/usr/share/dotnet", "/usr/lib/dotnet", "/usr/lib64/dotnet",
		filepath.Join(os.Getenv("ProgramFiles"), "dotnet"),
	} {
		if filepath.IsAbs(root) && len(glob(root, "shared")) > 0 {
			return root
		}
	}
	return "/usr/share/dotnet"
}

// version is major, minor and patch.
type version [3]int

func parseVersion(text string) (v version) {
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &v[0], &v[1], &v[2]) // missing parts are 0
	return v
}

// find picks among installed versions as .NET does: none that is older, and by default none of another major version.
func (f framework) find(root string) results.File {
	policy, want := strings.ToLower(f.RollForward), parseVersion(f.Version)
	// fixed counts the leading parts of the version that must be equal.
	fixed, known := map[string]int{"disable": 3, "latestpatch": 2, "major": 0, "latestmajor": 0}[policy]
	if !known {
		fixed = 1
	}
	var installed, fitting []string
	for _, folder := range glob(root, "shared", f.Name, "*") {
		name := filepath.Base(folder)
		v := parseVersion(name)
		installed = append(installed, name)
		if slices.Equal(v[:fixed], want[:fixed]) && slices.Compare(v[:], want[:]) >= 0 {
			fitting = append(fitting, name)
		}
	}
	file := results.File{Name: ".NET's " + f.Name + " " + f.Version}
	if len(fitting) == 0 {
		file.Problem = "is not installed"
		if len(installed) > 0 {
			file.Problem += ", only " + strings.Join(installed, " and ")
		}
		return file
	}
	file.Digest = slices.MaxFunc(fitting, func(a, b string) int {
		x, y := parseVersion(a), parseVersion(b)
		if policy == "latestminor" || policy == "latestmajor" {
			return slices.Compare(x[:], y[:])
		}
		return cmp.Or(slices.Compare(y[:2], x[:2]), x[2]-y[2]) // the nearest minor version, at its latest patch
	})
	file.Path = filepath.Join(root, "shared", f.Name, file.Digest)
	return file
}
