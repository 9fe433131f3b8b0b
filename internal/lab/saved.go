package lab

import (
	"os"
	"testing"

	"github.com/mpibench/mpibench/results"
)

// Saved reads a saved result.
func Saved(t testing.TB, path string) *results.Result {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	result, err := results.Read(file)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
