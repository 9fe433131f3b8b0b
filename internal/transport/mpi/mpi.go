// Package mpi measures the site's own MPI library, which it opens at run time.
//
// Building needs no MPI header. Three binary interfaces are understood: Open MPI's; MPICH's, which
// Intel MPI, MVAPICH and Cray MPICH share; and the standard ABI of MPI 5. On Windows the library is MS-MPI.
package mpi

import "strings"

// shortVersion reduces what MPI_Get_library_version returns to the library's name and release.
func shortVersion(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line, _, _ = strings.Cut(line, ",")
	line = strings.Join(strings.Fields(line), " ")
	return strings.NewReplacer("MPI VERSION : ", "", " Version: ", " ", " Version : ", " ", "MPI v", "MPI ").Replace(line)
}
