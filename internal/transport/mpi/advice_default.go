//go:build !windows

package mpi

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
