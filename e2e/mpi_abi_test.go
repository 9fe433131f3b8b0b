//go:build linux && cgo

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// An upgrade from Debian's MPICH to the standard ABI of conda-forge's changes UCX too, and brings in libfabric.
func TestMPIWithTheStandardABIAndItsDependencies(t *testing.T) {
	lab.Need(t, "mpirun.mpich", "ucx_info")
	m, dir := lab.StandardABI(t), t.TempDir()
	measure := func(out, flags string) *results.Result {
		command := append(mpiLocally(t, "mpibench run --path mpi "+mpiStream+flags), "--out", filepath.Join(dir, out))
		o, _ := mpiTry(t, command)
		o.want(t, 0)
		return saved(t, dir, out)
	}
	before := measure("before", " --launcher mpirun.mpich").Launches[0].MPI.Dependencies
	result := measure("after", " --launcher "+m.Launcher+" --mpi-library "+m.Library)
	mpiWant(t, result, m, results.PathShm, "", "mpi-network")
	after := result.Launches[0].MPI.Dependencies

	info, _ := exec.Command("ucx_info", "-v").Output()
	if len(before) != 1 || before["UCX"] == "" || !strings.Contains(string(info), before["UCX"]) {
		t.Errorf("Debian's MPICH recorded %v, want only the UCX of:\n%s", before, info)
	}
	for name, installed := range map[string]string{"UCX": "ucx", "libfabric": "libfabric"} {
		found, _ := filepath.Glob(filepath.Join(m.Root, "conda-meta", installed+"-"+after[name]+"-*.json"))
		if found == nil {
			t.Errorf("recorded %s %q, which is not the one installed in %s", name, after[name], m.Root)
		}
	}
	mpibench(t, dir, "report", "after").want(t, 0, "UCX "+after["UCX"], "libfabric "+after["libfabric"])
	compared := mpibench(t, dir, "compare", "before", "after").stdout // either verdict will do
	for _, want := range []string{"UCX version", before["UCX"], after["UCX"], "libfabric version", after["libfabric"]} {
		if !strings.Contains(compared, want) {
			t.Errorf("compare does not show %q:\n%s", want, compared)
		}
	}
}

func TestProfileWithTheStandardABI(t *testing.T) {
	lab.NeedRoot(t)
	m, dir := lab.StandardABI(t), profileSite(t)
	build := func(compiler, program string) {
		start(t, dir, filepath.Join(m.Root, "bin", compiler), "-o", program, lab.Source("e2e/testdata/profile/counts.c"),
			"-Wl,-rpath,"+filepath.Join(m.Root, "lib")).wait().want(t, 0)
	}
	profile := func(program string, flags ...string) outcome {
		launch := profileLaunch("mpich", "n1,n1,n2", program)
		launch[0] = m.Launcher
		command := lab.OnLoopback(t, slices.Concat([]string{lab.Binary(t), "profile"}, flags, []string{"--"}, launch)...)
		return start(t, dir, command[0], command[1:]...).wait()
	}
	build("mpicc_abi", "standard")
	profile("./standard", "--out", "p").want(t, 0, "3 ranks on 2 hosts")
	profileCheckCounts(t, profileSaved(t, dir, "p"))

	// A script hides the program, so the wrong compiler is chosen. That must not crash it.
	if err := os.WriteFile(filepath.Join(dir, "script"), []byte("#!/bin/sh\nexec ./standard\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	profile("./script", "--out", "hidden").want(t, 125, "uses the MPI standard ABI", "mpicc_abi", "--mpicc")

	build("mpicc", "own")
	profile("./own", "--out", "own.out", "--mpicc", filepath.Join(m.Root, "bin/mpicc_abi")).want(t, 125, "MPICH family")
}
