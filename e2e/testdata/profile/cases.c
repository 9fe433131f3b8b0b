/* Two ranks that behave as the first argument says. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int rank;
static char out[1 << 18], in[1 << 18];

static void *send_nowhere(void *unused) {
	for (int i = 0; i < 20000; i++) MPI_Send(out, 1, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
	return NULL;
}

static void rare_calls(void) {
	MPI_Comm world = MPI_COMM_WORLD, alone, between, ring;
	int counts[2] = {3, 3}, places[2] = {0, 8}, two = 2, yes = 1;
	MPI_Request request;
	MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, world);
	MPI_Gatherv(out, 3, MPI_INT, in, rank ? NULL : counts, rank ? NULL : places, rank ? MPI_DATATYPE_NULL : MPI_INT, 0, world);
	MPI_Ireduce_scatter(out, in, counts, MPI_INT, MPI_SUM, world, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);

	MPI_Win window;
	void *base;
	MPI_Win_allocate(64, 1, MPI_INFO_NULL, world, &base, &window);
	MPI_Win_fence(0, window);
	MPI_Put(out, 5, MPI_INT, 1 - rank, 0, 5, MPI_INT, window);
	MPI_Win_fence(0, window);
	MPI_Win_free(&window);

	MPI_Comm_split(world, rank, 0, &alone);
	MPI_Intercomm_create(alone, 0, world, 1 - rank, 7, &between);
	MPI_Sendrecv(out, 7, MPI_CHAR, 0, 0, in, 7, MPI_CHAR, 0, 0, between, MPI_STATUS_IGNORE);
	MPI_Bcast(out, 1, MPI_INT, rank ? 0 : MPI_ROOT, between);
	MPI_Cart_create(world, 1, &two, &yes, 0, &ring);
	MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, ring);

	pthread_t threads[3];
	for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, send_nowhere, NULL);
	for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
	const char *what = argv[1];
	int provided;
	MPI_Init_thread(&argc, &argv, strcmp(what, "rare") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (!strcmp(what, "rare")) rare_calls();
	if (!strcmp(what, "abort")) MPI_Abort(MPI_COMM_WORLD, 9);
	if (!strcmp(what, "hang")) {
		fclose(fopen(rank ? "hanging1" : "hanging0", "w"));
		pause();
	}
	if (!strcmp(what, "echo") && rank == 0 && fgets(in, sizeof in, stdin)) fputs(in, stdout);
	for (int i = 0; i < 4 && !strcmp(what, "wait"); i++) {
		usleep(rank ? 25000 : 250000);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	for (int i = 0; i < 16 && !strcmp(what, "talk"); i++) {
		usleep(5000);
		MPI_Sendrecv(out, sizeof out, MPI_CHAR, 1 - rank, 0, in, sizeof in, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	MPI_Finalize();
	return strcmp(what, "fail") ? 0 : 7;
}
