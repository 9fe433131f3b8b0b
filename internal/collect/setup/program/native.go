package program

import (
	"context"
	"debug/elf"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/results"
)

var machines = map[string]elf.Machine{
	"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64, "ppc64le": elf.EM_PPC64, "riscv64": elf.EM_RISCV,
}

func (p *inspection) native(ctx context.Context) {
	file, err := elf.Open(p.Path)
	if err != nil {
		p.Problem = "is a damaged or cut-off executable"
		return
	}
	defer file.Close()
	want, known := machines[runtime.GOARCH]
	runsHere := file.Machine == want || want == elf.EM_X86_64 && file.Machine == elf.EM_386
	if known && !runsHere {
		p.Problem = "is built for " + strings.TrimPrefix(file.Machine.String(), "EM_") + ", and the host is " +
			strings.TrimPrefix(want.String(), "EM_")
		return
	}
	i := slices.IndexFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
	if i < 0 {
		return // it is linked statically
	}
	text, _ := io.ReadAll(io.LimitReader(file.Progs[i].Open(), 4096))
	loader := strings.TrimRight(string(text), "\x00")
	p.Runtimes = append(p.Runtimes, Describe(loader, loader))
	p.addLibrariesOf(ctx, p.Path)
}

// addLibrariesOf asks ldd, since only the system's loader knows all its rules of search.
func (p *inspection) addLibrariesOf(ctx context.Context, path string) {
	cmd := exec.CommandContext(ctx, "ldd", path)
	cmd.Env, cmd.WaitDelay = append(cmd.Environ(), "LC_ALL=C"), time.Second
	output, err := cmd.CombinedOutput()
	libraries := parseLdd(string(output))
	if err != nil && len(libraries) == 0 {
		p.Unchecked = strings.TrimSpace("ldd: " + err.Error() + " " + strings.TrimSpace(string(output)))
	}
	for _, library := range libraries {
		if library.Problem == "" {
			library = Describe(library.Name, library.Path)
		}
		p.addLibrary(library)
	}
}

func (p *inspection) addLibrary(library results.File) {
	if !slices.ContainsFunc(p.Libraries, func(f results.File) bool { return f.Name == library.Name }) {
		p.Libraries = append(p.Libraries, library)
	}
}

var (
	lddFound = regexp.MustCompile(`(?m)^\s+(\S+) => (/.*) \(0x[0-9a-f]+\)$`)
	// lddMissing matches glibc's wording, or musl's.
	lddMissing = regexp.MustCompile(`(?m)^\s+(\S+) => not found|^Error loading shared library (\S+):`)
	lddTooOld  = regexp.MustCompile("(?m): (/[^:]+): version `([^']+)' not found")
)

// parseLdd returns the problems first, so that they stand for a library that is listed twice.
func parseLdd(output string) []results.File {
	var files []results.File
	for _, m := range lddMissing.FindAllStringSubmatch(output, -1) {
		files = append(files, results.File{Name: m[1] + m[2], Problem: "is not found"})
	}
	for _, m := range lddTooOld.FindAllStringSubmatch(output, -1) {
		files = append(files,
			results.File{Name: filepath.Base(m[1]), Path: m[1], Problem: "is too old: it lacks the version " + m[2]})
	}
	for _, m := range lddFound.FindAllStringSubmatch(output, -1) {
		if !filepath.IsAbs(m[1]) { // that is the loader
			files = append(files, results.File{Name: m[1], Path: m[2]})
		}
	}
	return files
}
