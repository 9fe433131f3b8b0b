package lab

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

// EachLibfabric runs a subtest with the system's libfabric 1, and one with the libfabric 2 that "make conda-libfabric2"
// installs. The programs that a subtest starts load its library.
func EachLibfabric(t *testing.T, test func(t *testing.T, major string)) {
	t.Run("libfabric1", func(t *testing.T) {
		Need(t, "fi_info") // it comes with the library
		test(t, "1")
	})
	t.Run("libfabric2", func(t *testing.T) {
		folder := filepath.Join(condaFolder(), "libfabric2/lib")
		if _, err := os.Stat(filepath.Join(folder, "libfabric.so.1")); err != nil {
			Missing(t, "libfabric in "+folder+", which make conda-libfabric2 installs")
		}
		t.Setenv("LD_LIBRARY_PATH", folder)
		test(t, "2")
	})
}

// condaFolder is where the Makefile installs programs from conda-forge.
func condaFolder() string {
	home, _ := os.UserHomeDir() // without one, the programs are missing
	return cmp.Or(os.Getenv("MPIBENCH_TEST_CONDA"), filepath.Join(home, ".cache/mpibench/conda"))
}
