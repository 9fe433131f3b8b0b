package profile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

//go:embed shim
var source embed.FS

// With --as-needed the shim does not link the MPI library, so launchers and shells do not load it.
var compilerFlags = strings.Fields("-O1 -std=gnu99 -fPIC -shared -Wl,--as-needed shim/shim.c -ldl -lpthread")

const compilerFix = "give --mpicc the C compiler wrapper of the MPI library that the program uses"

// findCompiler returns the mpicc that goes with a command: the one named, or else the launcher's,
// the program's, or the first on PATH.
func findCompiler(named string, command []string) (string, error) {
	candidates := []string{named}
	if named == "" {
		for _, word := range command {
			candidates = append(candidates, compilersFor(word)...)
		}
		candidates = append(candidates, "mpicc")
		if slices.ContainsFunc(command, func(word string) bool { return links(word, "libmpi_abi.") }) {
			candidates = append(standardABICompilers(candidates), candidates...)
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	if named != "" {
		return "", fmt.Errorf("cannot run the compiler %s; %s", named, compilerFix)
	}
	return "", fmt.Errorf("found no mpicc to build the profiler with; "+
		"load your MPI module or install its development package, or %s", compilerFix)
}

// compilersFor guesses from one word of a command. Debian tells its libraries apart by a suffix.
func compilersFor(word string) []string {
	path, err := exec.LookPath(word)
	if err != nil {
		return nil
	}
	if name := filepath.Base(path); strings.HasPrefix(name, "mpirun") || strings.HasPrefix(name, "mpiexec") {
		target, _ := filepath.EvalSymlinks(path)
		suffix := map[string]string{"orterun": ".openmpi", "mpiexec.hydra": ".mpich"}[filepath.Base(target)]
		if filepath.Ext(name) == ".openmpi" {
			suffix = ".openmpi"
		}
		beside := filepath.Join(filepath.Dir(path), "mpicc")
		return []string{beside + suffix, beside, filepath.Join(filepath.Dir(target), "mpicc")}
	}
	if links(path, "libmpich") {
		return []string{"mpicc.mpich"}
	}
	return nil
}

// standardABICompilers returns the mpicc_abi in the folder of each compiler.
func standardABICompilers(compilers []string) []string {
	var twins []string
	for _, compiler := range compilers {
		folder, _ := filepath.Split(compiler)
		twins = append(twins, folder+"mpicc_abi")
	}
	return twins
}

// links reports whether a word names a program that needs a library with this prefix.
// As launchers do, it looks in the working folder too.
func links(word, prefix string) bool {
	path, err := exec.LookPath(word)
	if err != nil {
		path, _ = exec.LookPath("./" + word) // an empty path fails below
	}
	program, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer program.Close()
	needed, _ := program.ImportedLibraries()
	return slices.ContainsFunc(needed, func(library string) bool { return strings.HasPrefix(library, prefix) })
}

// ask returns what a compiler wrapper prints for an option, and nothing if it does not know it.
func ask(ctx context.Context, compiler, option string) []byte {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	output, _ := exec.CommandContext(ctx, compiler, option).Output()
	return output
}

// shimFor returns the shim as a compiler builds it, from the user's cache if it is there.
func shimFor(ctx context.Context, compiler string, announce func(string)) ([]byte, error) {
	cached := ""
	if dir, err := cacheDir(); err == nil {
		cached = filepath.Join(dir, fmt.Sprintf("shim-%x.so", cacheKey(ctx, compiler)))
		if shim, err := os.ReadFile(cached); err == nil && isWholeLibrary(shim) {
			return shim, nil
		}
	}
	announce("building the profiler with " + compiler)
	shim, err := compile(ctx, compiler)
	if err == nil && cached != "" {
		// A cache that cannot be written costs only time.
		partial := fmt.Sprintf("%s.%d", cached, os.Getpid())
		defer os.Remove(partial)
		if err := os.WriteFile(partial, shim, 0o600); err == nil {
			_ = os.Rename(partial, cached)
		}
	}
	return shim, err
}

// isWholeLibrary is false for a file that was cut off, since a library's section table comes last.
func isWholeLibrary(shim []byte) bool {
	_, err := elf.NewFile(bytes.NewReader(shim))
	return err == nil
}

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "mpibench")
	return dir, os.MkdirAll(dir, 0o700)
}

// cacheKey covers the source, the wrapper, and the compiler and headers behind the wrapper.
func cacheKey(ctx context.Context, compiler string) []byte {
	hash := sha256.New()
	fmt.Fprintln(hash, compiler, compilerFlags, runtime.GOARCH, string(ask(ctx, compiler, "-show")))
	if info, err := os.Stat(compiler); err == nil {
		fmt.Fprintln(hash, info.Size(), info.ModTime().Unix())
	}
	names, _ := fs.Glob(source, "shim/*")
	for _, name := range names {
		text, _ := source.ReadFile(name)
		hash.Write(text)
	}
	return hash.Sum(nil)[:12]
}

func compile(ctx context.Context, compiler string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "mpibench-shim-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, source); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, compiler, append([]string{"-o", "shim.so"}, compilerFlags...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s could not build the profiler (%w); %s\n%.2000s", compiler, err, compilerFix, output)
	}
	shim, err := os.ReadFile(filepath.Join(dir, "shim.so"))
	if err != nil || !isWholeLibrary(shim) {
		return nil, fmt.Errorf("%s built no library; %s", compiler, compilerFix)
	}
	return shim, nil
}
