package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// These hand what WindowsPrograms found and built to a test that runs again inside a cluster.
const (
	wineVariable            = "MPIBENCH_WINE"
	windowsProgramsVariable = "MPIBENCH_TEST_WINDOWS_PROGRAMS"
)

// WindowsPrograms builds the checkout's commands, and the tests of some packages, for Windows. It returns the folder
// that holds each as NAME.exe or NAME.test.exe. Call it before InCluster, since a cluster has no build cache.
func WindowsPrograms(t *testing.T, commands, tests []string) string {
	t.Helper()
	if folder := os.Getenv(windowsProgramsVariable); folder != "" {
		return folder
	}
	NeedRoot(t)
	Need(t, "wine", "wineserver")
	cache, err := os.UserCacheDir()
	if err != nil || exec.Command("bash", Source("internal/lab/wine"), "--installed").Run() != nil {
		Missing(t, "the drive that internal/lab/wine --install makes")
	}
	folder := filepath.Join(filepath.Dir(Binary(t)), "windows") + "/"
	for _, args := range [][]string{
		slices.Concat([]string{"build", "-o", folder}, commands),
		slices.Concat([]string{"test", "-vet=off", "-c", "-o", folder}, tests),
	} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = Source("."), append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s for Windows: %v\n%s", args[0], err, output)
		}
	}
	if os.Getenv(wineVariable) == "" {
		t.Setenv(wineVariable, filepath.Join(cache, "mpibench", "wine"))
	}
	t.Setenv(windowsProgramsVariable, folder)
	return folder
}

// On a host that RunWindows has converted, Wine runs a Windows program, and DriveC is that host's own drive C:.
const (
	Wine   = "/var/tmp/wine/run"
	DriveC = "/var/tmp/wine/prefix/drive_c"
)

// RunWindows makes one of the cluster's hosts a stand-in for a Windows host with OpenSSH and MS-MPI.
// A login there gets Wine's cmd.exe, and no sh.
func RunWindows(t testing.TB, host string) {
	t.Helper()
	On(t, host, "bash "+Source("internal/lab/wine")+" --convert")
}
