package program

import (
	"bytes"
	"context"
	"debug/pe"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

const onWindows = runtime.GOOS == "windows"

// forWindows inspects a program on a Windows host.
func (p *inspection) forWindows(ctx context.Context) {
	extension := filepath.Ext(p.Path)
	stem := strings.TrimSuffix(p.Path, extension)
	_, err := readAssembly(p.Path)
	switch {
	case slices.Contains([]string{".bat", ".cmd", ".ps1"}, strings.ToLower(extension)):
		p.Format = "script"
	case !bytes.Equal(readHead(p.Path, 2), []byte("MZ")):
		p.Problem = "is not a Windows executable, a .NET assembly or a script"
	case !errors.Is(err, errNotManaged):
		p.dotnet(ctx, p.Path)
	case exists(stem+".dll") && exists(stem+".runtimeconfig.json"): // the native host that .NET's publisher makes
		p.Libraries = append(p.Libraries, Describe(filepath.Base(stem)+".dll", stem+".dll"))
		p.dotnet(ctx, stem+".dll")
	default:
		p.Format = "native"
		p.addImports()
	}
}

// addImports looks for the DLLs that a native program names itself.
func (p *inspection) addImports() {
	file, err := pe.Open(p.Path)
	var symbols []string
	if err == nil {
		defer file.Close()
		symbols, err = file.ImportedSymbols()
	}
	if err != nil {
		p.Unchecked = err.Error()
		return
	}
	system := "System32"
	if file.Machine == pe.IMAGE_FILE_MACHINE_I386 {
		system = "SysWOW64"
	}
	var names []string
	for _, symbol := range symbols {
		_, name, _ := strings.Cut(strings.ToLower(symbol), ":")
		if !strings.HasPrefix(name, "api-ms-") && !strings.HasPrefix(name, "ext-ms-") { // those are no files
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		p.addDLL(name, p.Path, system)
	}
}

// addDLL looks where Windows does: beside the caller, in a folder of the system's, and on PATH.
func (p *inspection) addDLL(name, caller, system string) {
	if filepath.Ext(name) == "" {
		name += ".dll"
	}
	beside, root := filepath.Dir(caller), os.Getenv("SystemRoot")
	folders := slices.Concat([]string{beside}, glob(beside, "runtimes/win*/native"),
		[]string{filepath.Join(root, system), root}, filepath.SplitList(os.Getenv("PATH")))
	for _, folder := range folders {
		if path := filepath.Join(folder, name); exists(path) {
			p.addLibrary(Describe(name, path))
			return
		}
	}
	p.addLibrary(results.File{Name: name, Problem: "is not found, and " + filepath.Base(caller) + " calls it"})
}

// netFramework is the .NET Framework 4, which comes with Windows.
func netFramework() managedRuntime {
	root := os.Getenv("SystemRoot")
	folder := filepath.Join(root, "Microsoft.NET", "Framework64", "v4.0.30319")
	core := Describe("the .NET Framework 4", filepath.Join(folder, "clr.dll"))
	if !exists(core.Path) {
		core.Problem = "is not installed"
	}
	return managedRuntime{
		files: []results.File{core}, folders: []string{folder, filepath.Join(folder, "WPF")},
		caches: slices.Concat(glob(root, "Microsoft.NET/assembly/GAC*"), glob(root, "assembly/GAC*")),
	}
}
