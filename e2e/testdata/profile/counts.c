/* Known traffic for three ranks. counts.F90 is its twin. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
	static double out[1000], in[1000];
	int rank;
	MPI_Init(&argc, &argv);
	MPI_Comm world = MPI_COMM_WORLD, pair;
	MPI_Comm_rank(world, &rank);
	int next = (rank + 1) % 3, previous = (rank + 2) % 3;
	MPI_Request requests[2], again;
	MPI_Status statuses[2];
	for (int i = 0; i < 1000; i++) out[i] = 1;

	for (int i = 0; i < 7; i++) {
		MPI_Irecv(in, 1000, MPI_DOUBLE, MPI_ANY_SOURCE, 1, world, &requests[0]);
		MPI_Isend(out, 100, MPI_DOUBLE, next, 1, world, &requests[1]);
		MPI_Waitall(2, requests, statuses);
	}
	for (int i = 0; i < 5; i++) MPI_Sendrecv_replace(out, 2, MPI_DOUBLE, next, 2, previous, 2, world, MPI_STATUS_IGNORE);
	MPI_Send(out, 9, MPI_DOUBLE, MPI_PROC_NULL, 3, world);

	MPI_Send_init(out, 4, MPI_DOUBLE, next, 4, world, &again);
	for (int i = 0; i < 3; i++) {
		MPI_Start(&again);
		MPI_Recv(in, 4, MPI_DOUBLE, previous, 4, world, MPI_STATUS_IGNORE);
		MPI_Wait(&again, MPI_STATUS_IGNORE);
	}
	MPI_Request_free(&again);

	for (int i = 0; i < 4; i++) MPI_Allreduce(MPI_IN_PLACE, out, 3, MPI_DOUBLE, MPI_SUM, world);
	MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 6, MPI_DOUBLE, world);
	MPI_Alltoall(out, 10, MPI_DOUBLE, in, 10, MPI_DOUBLE, world);
	MPI_Barrier(world);

	/* The second communicator is likely to get the first one's handle. */
	for (int i = 1; i <= 2; i++) {
		MPI_Comm_split(world, rank == i, 0, &pair);
		MPI_Bcast(out, 50, MPI_DOUBLE, 0, pair);
		MPI_Comm_free(&pair);
	}

	if (rank == 0) printf("sum %.0f\n", out[0]);
	return MPI_Finalize();
}
