/* Prints the nanoseconds for one MPI call on one rank, for calls that the library ends at once. */
#include <mpi.h>
#include <stdio.h>

#define TIME(name, body)                                                 \
	do {                                                                 \
		enum { TIMES = 200000 };                                         \
		double began = MPI_Wtime();                                      \
		for (int i = 0; i < TIMES; i++) body;                            \
		printf("%s %.1f\n", name, (MPI_Wtime() - began) * 1e9 / TIMES); \
	} while (0)

int main(int argc, char **argv) {
	static char out[1024], in[1024];
	MPI_Init(&argc, &argv);
	MPI_Comm comm;
	MPI_Comm_dup(MPI_COMM_WORLD, &comm);
	TIME("MPI_Allreduce", MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, comm));
	TIME("MPI_Sendrecv", MPI_Sendrecv(out, i % 1024, MPI_CHAR, 0, 0, in, 1024, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE));
	MPI_Request none = MPI_REQUEST_NULL;
	TIME("MPI_Wait", MPI_Wait(&none, MPI_STATUS_IGNORE));
	return MPI_Finalize();
}
