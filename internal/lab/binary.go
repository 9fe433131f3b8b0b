package lab

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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
	noteSources()
	name := sha256.Sum256([]byte(Source(".")))
	path := filepath.Join(os.TempDir(), fmt.Sprintf("mpibench-test-%d-%x", os.Getuid(), name[:6]), "mpibench")
	cmd := exec.Command("go", "build", "-o", path, "./cmd/mpibench")
	cmd.Dir = Source(".")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, os.Setenv(binaryVariable, path)
})

// noteSources lists the checkout's folders. go test then counts their files among a test's inputs,
// and does not reuse a result from before the binary's code was changed.
func noteSources() {
	_ = fs.WalkDir(os.DirFS(Source(".")), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(path, ".git") {
			return fs.SkipDir
		}
		return nil // a folder that cannot be read is no part of the build
	})
}
