// Package lab gives tests real parts: the built binary, clusters in namespaces, and guests with RDMA.
package lab

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips a test that lacks a part. In CI, which installs every part, it fails the test.
func Missing(t testing.TB, part string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI lacks %s", part)
	}
	t.Skipf("needs %s", part)
}

// Need calls Missing unless every program is on PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program)
		}
	}
}

// NeedRoot calls Missing unless the test can make namespaces.
func NeedRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 || exec.Command("unshare", "--net", "--mount", "true").Run() != nil {
		Missing(t, "root, to make namespaces")
	}
}

// Source returns the path of a file in the checkout.
func Source(path string) string { return filepath.Join(checkout, path) }

// checkout is the module's folder, above the one that go test starts a test in.
// The compiler's own record of it would be lost under -trimpath.
var checkout = func() string {
	folder, _ := os.Getwd() // an error leaves a path that no test will find
	for folder != filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
		folder = filepath.Dir(folder)
	}
	return folder
}()

// Sample returns the path of one of other people's files, which are kept beside the checkout.
// Without that folder the test is skipped, in CI too. With it, a missing file fails the test.
func Sample(t testing.TB, path string) string {
	t.Helper()
	folder := Source(filepath.Join("..", "shared", "samples"))
	if _, err := os.Stat(folder); errors.Is(err, os.ErrNotExist) {
		t.Skipf("needs the folder %s", folder)
	}
	full := filepath.Join(folder, path)
	if _, err := os.Stat(full); err != nil {
		t.Fatalf("a sample is missing: %v", err)
	}
	return full
}
