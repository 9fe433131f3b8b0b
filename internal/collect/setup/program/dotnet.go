package program

import (
	"cmp"
	"context"
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/results"
)

// dotnet finds an assembly's runtime, the assemblies that it refers to, and the MPI library that those call.
func (p *inspection) dotnet(ctx context.Context, path string) {
	main, err := readAssembly(path)
	if err != nil {
		p.Problem = err.Error()
		return
	}
	p.Format = ".NET"
	rt := findRuntime(path)
	p.Runtimes = append(p.Runtimes, rt.files...)
	folder := filepath.Dir(path)
	seen := map[string]bool{}
	var follow func(path string, a assembly, direct bool)
	follow = func(path string, a assembly, direct bool) {
		for _, module := range a.modules {
			// Other native libraries are often for other systems, and are never called here.
			if strings.Contains(strings.ToLower(module), "mpi") {
				p.addModule(ctx, module, path, rt.isMono)
			}
		}
		for _, name := range a.assemblies {
			own := ownAssembly(folder, name)
			found := cmp.Or(own, rt.assembly(name))
			switch {
			case found == "" && direct && rt.complete():
				p.addLibrary(results.File{Name: name + ".dll",
					Problem: "is neither beside the program nor in the runtime"})
			case seen[name] || found == "" || own == "" && name != "MPI":
				// The runtime's own assemblies are compared through its version.
			default:
				seen[name] = true
				file := Describe(name+".dll", found)
				referred, err := readAssembly(found)
				if err != nil {
					file.Problem = err.Error()
				}
				p.addLibrary(file)
				follow(found, referred, false)
			}
		}
	}
	follow(path, main, true)
}

// ownAssembly returns the path of an assembly that comes with the program in a folder, or "".
func ownAssembly(folder, name string) string {
	systems := []string{"linux*", "unix"}
	if onWindows {
		systems = []string{"win*"}
	}
	var paths []string
	for _, system := range systems {
		paths = append(paths, glob(folder, "runtimes", system, "lib/*", name+".dll")...)
	}
	return firstFile(append(paths, filepath.Join(folder, name+".dll"), filepath.Join(folder, name+".exe"))...)
}

var dllMap = regexp.MustCompile(`<dllmap\s[^>]*>`)

// addModule looks for a native library under the names that the runtime tries.
// MPI.NET calls msmpi.dll, which its Linux build maps to the real library in MPI.dll.config.
func (p *inspection) addModule(ctx context.Context, module, caller string, isMono bool) {
	if onWindows {
		p.addDLL(module, caller, "System32")
		return
	}
	name := module
	if isMono { // only Mono reads such maps
		for _, entry := range dllMap.FindAllString(string(readHead(caller+".config", 1<<20)), -1) {
			if target := attribute(entry, "target"); attribute(entry, "dll") == module && target != "" {
				name = target
			}
		}
	}
	names := []string{name + ".so", "lib" + name + ".so", name, "lib" + name}
	if stem, ok := strings.CutSuffix(name, ".dll"); ok && isMono {
		names = append(names, stem+".so", "lib"+stem+".so")
	}
	path := findLibrary(ctx, names, filepath.Dir(caller))
	if path == "" {
		problem := "is not found, and " + filepath.Base(caller) + " calls it"
		if name == "msmpi.dll" {
			problem += ". That is Windows' MPI; on Linux, MPI.NET must be built for your MPI library"
		}
		p.addLibrary(results.File{Name: name, Problem: problem})
		return
	}
	p.addLibrary(Describe(name, path))
	p.addLibrariesOf(ctx, path)
}

func attribute(element, name string) string {
	if m := regexp.MustCompile(`\s` + name + `\s*=\s*["']([^"']*)`).FindStringSubmatch(element); m != nil {
		return m[1]
	}
	return ""
}

// findLibrary searches beside an assembly, and then where dlopen does.
func findLibrary(ctx context.Context, names []string, beside string) string {
	cmd := exec.CommandContext(ctx, "/sbin/ldconfig", "-p")
	cmd.WaitDelay = time.Second
	cache, _ := cmd.Output() // musl has no cache
	folders := slices.Concat([]string{beside}, glob(beside, "runtimes/linux*/native"),
		filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")),
		[]string{"/usr/lib64", "/usr/lib"}, glob("/usr/lib", "*-linux-gnu"))
	for _, name := range names {
		paths := []string{name}
		if !filepath.IsAbs(name) {
			paths = nil
			for _, folder := range folders {
				paths = append(paths, filepath.Join(folder, name))
			}
			cacheLine := regexp.MustCompile(`(?m)^\s+` + regexp.QuoteMeta(strings.ToValidUTF8(name, "?")) +
				` .* => (.*)$`)
			if m := cacheLine.FindSubmatch(cache); m != nil {
				paths = append(paths, string(m[1]))
			}
		}
		for _, path := range paths {
			if string(readHead(path, 4)) == elf.ELFMAG { // a copy of Windows' DLL does not count
				return path
			}
		}
	}
	return ""
}

func firstFile(paths ...string) string {
	if i := slices.IndexFunc(paths, exists); i >= 0 {
		return paths[i]
	}
	return ""
}

// glob matches a pattern under a folder, whose own name is taken as it is.
func glob(folder string, pattern ...string) []string {
	matches, _ := fs.Glob(os.DirFS(folder), path.Join(pattern...))
	for i, match := range matches {
		matches[i] = filepath.Join(folder, match)
	}
	return matches
}
