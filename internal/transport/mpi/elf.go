//go:build !windows

package mpi

import (
	"debug/elf"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// family is a line of implementations whose launchers and libraries work together.
type family string

const (
	anyFamily family = ""
	openMPI   family = "Open MPI"
	mpich     family = "MPICH"
)

// interfaceSymbols has one symbol for each binary interface that we can call. Its libraries all export it.
var interfaceSymbols = []string{"ompi_mpi_comm_world", "MPIR_Dup_fn", "MPI_Abi_get_version"}

var machines = map[string]elf.Machine{
	"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64, "ppc64le": elf.EM_PPC64, "riscv64": elf.EM_RISCV,
}

// traits are what can be read from a library's file without loading it.
type traits struct {
	family family
	needs  []string
}

func inspect(path string) (traits, error) {
	file, err := elf.Open(path)
	if err != nil {
		return traits{}, fmt.Errorf("%s is not a shared library", path)
	}
	defer file.Close()
	if want, known := machines[runtime.GOARCH]; known && file.Machine != want {
		return traits{}, fmt.Errorf("%s is built for another kind of processor", path)
	}
	symbols, _ := file.DynamicSymbols() // a file without any is refused below
	callable := slices.ContainsFunc(symbols, func(s elf.Symbol) bool {
		return s.Section != elf.SHN_UNDEF && slices.Contains(interfaceSymbols, s.Name)
	})
	if !callable {
		return traits{}, fmt.Errorf("%s is not an MPI library with Open MPI's, MPICH's or the standard ABI", path)
	}
	needs, err := file.ImportedLibraries()
	return traits{familyOf(symbols), needs}, err
}

// familyOf goes by the prefix of a library's internal symbols, which it keeps under the standard ABI too.
func familyOf(symbols []elf.Symbol) family {
	hasPrefix := func(prefix string) bool {
		return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return strings.HasPrefix(s.Name, prefix) })
	}
	switch {
	case hasPrefix("ompi_mpi_"): // first, since Open MPI has MPIR_ symbols for debuggers
		return openMPI
	case hasPrefix("MPIR_"):
		return mpich
	}
	return anyFamily
}

// SlurmPlugin returns the value of srun's --mpi option that the library needs.
// It is empty where Slurm's default is the best guess.
func SlurmPlugin(library string) string {
	t, err := inspect(library)
	if err != nil {
		return ""
	}
	needs := strings.Join(t.needs, " ")
	switch {
	case t.family != openMPI && (strings.Contains(needs, "libpmi.so") || strings.Contains(needs, "libpals.")):
		return "" // Cray MPICH, whose PMI library works with the plugin that its site has set
	case t.family == openMPI, strings.Contains(needs, "libpmix."):
		return "pmix"
	}
	return "pmi2"
}
