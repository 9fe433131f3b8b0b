package program

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// shell runs a script in a folder, with testdata as $FIXTURES.
func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "FIXTURES="+lab.Source("internal/collect/setup/program/testdata"))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// wantProblems inspects a program, and wants one problem that starts with each text.
func wantProblems(t *testing.T, path string, want ...string) results.Program {
	t.Helper()
	p := Inspect(t.Context(), path)
	var got []string
	for _, f := range slices.Concat([]results.File{p.File}, p.Runtimes, p.Libraries) {
		if f.Problem != "" {
			got = append(got, filepath.Base(f.Name)+" "+f.Problem)
		}
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) || p.Unchecked != "" {
		t.Errorf("got %q (%s), want %q", got, p.Unchecked, want)
	}
	return p
}

func has(files []results.File, name string) bool {
	return slices.ContainsFunc(files, func(f results.File) bool { return f.Name == name && f.Digest != "" })
}

func TestNative(t *testing.T) {
	lab.Need(t, "cc", "ldd")
	dir := filepath.Join(t.TempDir(), "my [app]")
	solver := filepath.Join(dir, "solver")
	const library = `echo "V$v { solve; };" >map; echo 'int solve(void) { return 0; }' | cc -shared -Wl,--version-script=map -o libsolve.so -xc -;`
	shell(t, filepath.Dir(dir), `mkdir 'my [app]'; cd my*; v=2;`+library+`
		echo 'int solve(void); int main(void) { return solve(); }' |
			cc -o solver -xc - -L. -lsolve -Wl,-rpath,'$ORIGIN'; ln -s "$PWD/solver" ../link`)
	if p := wantProblems(t, filepath.Join(dir, "../link")); p.Format != "native" || !has(p.Libraries, "libsolve.so") || len(p.Runtimes) != 1 {
		t.Errorf("got %+v", p)
	}
	shell(t, dir, "v=1;"+library)
	wantProblems(t, solver, "libsolve.so is too old: it lacks the version V2")
	shell(t, dir, "rm libsolve.so")
	wantProblems(t, solver, "libsolve.so is not found")
	shell(t, dir, `printf '\026\000' | dd of=solver bs=1 seek=18 conv=notrunc`)
	wantProblems(t, solver, "solver is built for S390")
	shell(t, dir, "truncate -s 100 solver")
	wantProblems(t, solver, "solver is a damaged or cut-off executable")
}

func TestScriptsAndOtherFiles(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, `printf '#!/bin/sh\ntouch ran\n' >good; printf '#!/usr/bin/env -S A=1 no-such-python -u\n' >env
		printf '#!/bin/sh\r\n' >dos; echo text >text; : >empty; chmod +x *; cp good plain; chmod -x plain; mkfifo pipe`)
	if p := wantProblems(t, filepath.Join(dir, "good")); p.Format != "script" || !has(p.Runtimes, "/bin/sh") {
		t.Errorf("got %+v", p)
	}
	for name, want := range map[string]string{
		"env": "no-such-python is not installed", "dos": "dos has Windows line endings", "text": "text is not a Linux executable",
		"empty": "empty is not a Linux executable", "plain": "plain is not executable", "pipe": "pipe cannot be read", "absent": "absent does not exist",
	} {
		wantProblems(t, filepath.Join(dir, name), want)
	}
	wantProblems(t, "no-such-solver", "no-such-solver is not on PATH")
}

// libraryStandIn is any ELF file that ldd can read.
const libraryStandIn = "cp /bin/sh "

func TestMono(t *testing.T) {
	lab.Need(t, "ldd")
	dir := t.TempDir()
	solver := filepath.Join(dir, "Solver.exe")
	shell(t, dir, `cp "$FIXTURES/Solver.exe" .; mkdir -p bin lib/mono/4.5 lib/mono/gac/MPI/1.0; touch lib/mono/4.5/mscorlib.dll`)
	t.Run("without Mono", func(t *testing.T) {
		t.Setenv("PATH", dir)
		wantProblems(t, solver, "mono is not installed")
	})
	shell(t, dir, "cp /bin/sh bin/mono")
	t.Setenv("PATH", dir+"/bin:"+os.Getenv("PATH"))
	wantProblems(t, solver, "MPI.dll is neither beside the program nor in the runtime")
	shell(t, dir, `cp "$FIXTURES/MPI.dll" lib/mono/gac/MPI/1.0; cp "$FIXTURES/MPI.dll" lib/mono/gac/MPI/1.0/msmpi.dll`)
	wantProblems(t, solver, "msmpi.dll is not found, and MPI.dll calls it")
	shell(t, dir, `cp "$FIXTURES/MPI.dll" .; echo '<dllmap dll="msmpi.dll" target="libsitempi.so.40"/>' >MPI.dll.config`)
	wantProblems(t, solver, "libsitempi.so.40 is not found")
	shell(t, dir, libraryStandIn+"lib/libsitempi.so.40")
	t.Setenv("LD_LIBRARY_PATH", dir+"/lib")
	if p := wantProblems(t, solver); p.Format != ".NET" || !has(p.Libraries, "MPI.dll") || !has(p.Libraries, "libsitempi.so.40") {
		t.Errorf("got %+v", p)
	}
}

func TestDotNET(t *testing.T) {
	lab.Need(t, "ldd")
	dir := t.TempDir()
	t.Setenv("DOTNET_ROOT", dir)
	t.Setenv("DOTNET_ROLL_FORWARD", "")
	shell(t, dir, `cp "$FIXTURES/MPI.dll" .; cp "$FIXTURES/Solver.exe" Solver.dll; cp /bin/sh Solver;`+libraryStandIn+`libmsmpi.dll.so
		for v in 6.0.2 6.0.10 6.1.0 8.0.15; do mkdir -p shared/Microsoft.NETCore.App/$v; touch shared/Microsoft.NETCore.App/$v/mscorlib.dll; done`)
	ask := func(version, policy string) {
		shell(t, dir, `echo '{"runtimeOptions": {"rollForward": "`+policy+`",
			"framework": {"name": "Microsoft.NETCore.App", "version": "`+version+`"}}}' >Solver.runtimeconfig.json`)
	}
	for _, c := range [][3]string{{"6.0.0", "", "6.0.10"}, {"6.0.11", "", "6.1.0"}, {"7.0.0", "Major", "8.0.15"}, {"6.0.0", "LatestMinor", "6.1.0"}, {"6.0.2", "Disable", "6.0.2"}} {
		ask(c[0], c[1])
		for _, name := range []string{"Solver", "Solver.dll"} {
			if p := wantProblems(t, filepath.Join(dir, name)); p.Format != ".NET" || p.Runtimes[len(p.Runtimes)-1].Digest != c[2] {
				t.Errorf("%v: got %+v", c, p.Runtimes)
			}
		}
	}
	ask("7.0.0", "")
	wantProblems(t, filepath.Join(dir, "Solver.dll"), ".NET's Microsoft.NETCore.App 7.0.0 is not installed, only 6.0.10 and")
}

func TestAssemblyReferences(t *testing.T) {
	for name, want := range map[string]assembly{
		"Solver.exe": {assemblies: []string{"MPI", "mscorlib"}},
		"MPI.dll":    {assemblies: []string{"mscorlib"}, modules: []string{"msmpi.dll", "kernel32.dll"}},
	} {
		got, err := readAssembly(filepath.Join("testdata", name))
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(assembly{})); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestADamagedAssemblyIsAProblemOrIsRead(t *testing.T) {
	image, err := os.ReadFile("testdata/MPI.dll")
	if err != nil {
		t.Fatal(err)
	}
	random, path, refused := rand.New(rand.NewPCG(7, 8)), filepath.Join(t.TempDir(), "MPI.dll"), 0
	for range 1000 {
		damaged := slices.Clone(image)
		for range 4 {
			damaged[random.IntN(len(image)/2)] = []byte{0, 0xff, byte(random.Uint32())}[random.IntN(3)]
		}
		if err := os.WriteFile(path, damaged, 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := readAssembly(path); err != nil {
			refused++
		}
	}
	if refused == 0 || refused == 1000 {
		t.Errorf("%d of 1000 were refused", refused)
	}
}
