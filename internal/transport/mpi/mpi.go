// Package mpi measures the site's own MPI library, which it opens at run time.
//
// Building needs no MPI header. Three binary interfaces are understood: Open MPI's; MPICH's, which
// Intel MPI, MVAPICH and Cray MPICH share; and the standard ABI of MPI 5.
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

// Advice for failures. StartAdvice and HangAdvice are given by the caller, as the rank has died or is stuck by then.
const (
	StartAdvice = "the library may have printed the reason above. If not, " + matchAdvice
	matchAdvice = "the library must belong to the launcher: load one MPI module only, or give --launcher and " +
		"--mpi-library from the same installation. Under srun, Open MPI needs --mpi=pmix and MPICH --mpi=pmi2"
	HangAdvice = "MPI may be using a network on which the hosts cannot reach each other: " +
		"check them with mpibench doctor, and name the interface in OMPI_MCA_btl_tcp_if_include, " +
		"UCX_NET_DEVICES or FI_TCP_IFACE. If MPI is only slow, raise --timeout"
	errorAdvice = "check the hosts with mpibench doctor, and the library's own settings (OMPI_MCA_*, UCX_*, FI_*, I_MPI_*)"
)

// shortVersion reduces what MPI_Get_library_version returns to the library's name and release.
func shortVersion(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line, _, _ = strings.Cut(line, ",")
	line = strings.Join(strings.Fields(line), " ")
	return strings.NewReplacer("MPI VERSION : ", "", " Version: ", " ", " Version : ", " ", "MPI v", "MPI ").Replace(line)
}
