package lab

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// binaryVariable hands the built binary to tests that run again inside a cluster or a guest.
const binaryVariable = "MPIBENCH_TEST_BINARY"

// Binary builds mpibench from the checkout, once, in a folder that every user can read.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Each checkout keeps one folder, so that go build relinks only after a change.
var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv(binaryVariable); path != "" {
		return path, nil
	}
	checkout := sha256.Sum256([]byte(Source(".")))
	path := filepath.Join(os.TempDir(), fmt.Sprintf("mpibench-test-%d-%x", os.Getuid(), checkout[:6]), "mpibench")
	cmd := exec.Command("go", "build", "-o", path, "./cmd/mpibench")
	cmd.Dir = Source(".")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, os.Setenv(binaryVariable, path)
})
