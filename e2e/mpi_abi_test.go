//go:build linux && cgo

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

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
