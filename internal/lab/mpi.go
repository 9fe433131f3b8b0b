package lab

import (
	"os"
	"path/filepath"
	"testing"
)

// MPI is an installation of an MPI library.
type MPI struct {
	Name, Launcher string
	// Version is how the library's own description starts.
	Version string
	// Root is the top of the installation, and Library what --mpi-library takes for it.
	Root, Library string
	// Plugin is the value of srun --mpi that it needs.
	Plugin string
}

// MPIs returns Debian's Open MPI and MPICH, in that order, and lets them run as root on few CPUs. With
// MPIBENCH_TEST_CONDA set, it returns those that "make bench-conda" installed in that folder.
func MPIs(t *testing.T) []MPI {
	t.Helper()
	for _, name := range []string{"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"} {
		t.Setenv(name, "1")
	}
	t.Setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
	folder := os.Getenv("MPIBENCH_TEST_CONDA")
	if folder == "" {
		Need(t, "mpirun.openmpi", "mpirun.mpich")
		return []MPI{
			{"openmpi", "mpirun.openmpi", "Open MPI", "/usr", "libmpi.so.40", "pmix"},
			{"mpich", "mpirun.mpich", "MPICH", "/usr", "libmpich.so.12", "pmi2"},
		}
	}
	installed := func(name, version, plugin string) MPI {
		root := filepath.Join(folder, name)
		return MPI{name, filepath.Join(root, "bin", "mpiexec"), version, root, root, plugin}
	}
	return []MPI{installed("openmpi5", "Open MPI 5", "pmix"), installed("mpich5", "MPICH 5", "pmi2"), installed("intel", "Intel(R) MPI", "pmi2")}
}

// StandardABI returns the library with the standard ABI in conda-forge's MPICH 5, which "make conda-mpich5" installs.
func StandardABI(t *testing.T) MPI {
	t.Helper()
	root := filepath.Join(condaFolder(), "mpich5")
	library := filepath.Join(root, "lib/libmpi_abi.so")
	if _, err := os.Stat(library); err != nil {
		Missing(t, library+", which make conda-mpich5 installs")
	}
	t.Setenv("MPICH_CC", "cc") // conda's mpicc would call conda's compiler
	return MPI{"standard ABI", filepath.Join(root, "bin/mpiexec"), "MPICH 5", root, library, "pmi2"}
}

// OnLoopback wraps a command so that it runs in a network namespace of its own, with only loopback.
func OnLoopback(t testing.TB, command ...string) []string {
	t.Helper()
	NeedRoot(t)
	Need(t, "ip")
	return append([]string{"unshare", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}, command...)
}
