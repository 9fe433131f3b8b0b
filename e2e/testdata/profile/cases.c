/* Two ranks that behave as the first argument says. */
#include <mpi.h>
#if OMPI_MAJOR_VERSION == 4
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#define MPI_Neighbor_allgather_init MPIX_Neighbor_allgather_init
#endif
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int rank;
static MPI_Status statuses[2];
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

	MPI_Request persistent[2];
	MPI_Allreduce_init(out, in, 5, MPI_INT, MPI_SUM, world, MPI_INFO_NULL, &persistent[0]);
	MPI_Neighbor_allgather_init(out, 9, MPI_CHAR, in + 64, 9, MPI_CHAR, ring, MPI_INFO_NULL, &persistent[1]);
	for (int i = 0; i < 3; i++) {
		MPI_Startall(2, persistent);
		MPI_Waitall(2, persistent, statuses);
	}
	MPI_Request_free(&persistent[0]);
	MPI_Request_free(&persistent[1]);

	pthread_t threads[3];
	for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, send_nowhere, NULL);
	for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

/* Rank 0 sends messages of 1 to 7 bytes, late, and rank 1 receives each in another way. */
static void every_receive(void) {
	MPI_Comm world = MPI_COMM_WORLD;
	MPI_Request r[2];
	MPI_Message message;
	int done = 0, place;
	for (int bytes = 1; rank == 0 && bytes <= 7; bytes++) {
		usleep(20000);
		MPI_Send(out, bytes, MPI_CHAR, 1, bytes == 3 ? 2 : bytes, world);
	}
	if (rank == 1) {
		MPI_Irecv(in, 9, MPI_CHAR, 0, 99, world, &r[0]);
		MPI_Cancel(&r[0]);
		MPI_Wait(&r[0], MPI_STATUS_IGNORE);
		MPI_Recv(in, 9, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, world, MPI_STATUS_IGNORE);
		MPI_Irecv(in, 9, MPI_CHAR, 0, 2, world, &r[0]);
		MPI_Irecv(in + 9, 9, MPI_CHAR, 0, 2, world, &r[1]);
		MPI_Wait(&r[1], MPI_STATUS_IGNORE);
		MPI_Waitany(2, r, &place, MPI_STATUS_IGNORE);
		MPI_Irecv(in, 9, MPI_CHAR, MPI_ANY_SOURCE, 4, world, &r[1]);
		MPI_Waitsome(2, r, &done, &place, statuses);
		MPI_Recv_init(in, 9, MPI_CHAR, 0, MPI_ANY_TAG, world, &r[0]);
		MPI_Start(&r[0]);
		MPI_Waitall(2, r, statuses);
		MPI_Start(&r[0]);
		for (done = 0; !done; usleep(1000)) MPI_Test(&r[0], &done, MPI_STATUS_IGNORE);
		MPI_Request_free(&r[0]);
		MPI_Mprobe(0, 7, world, &message, MPI_STATUS_IGNORE);
		MPI_Mrecv(in, 9, MPI_CHAR, &message, MPI_STATUS_IGNORE);
	}
	for (int i = 0; i < 50; i++)
		MPI_Sendrecv(out, 1 << 16, MPI_CHAR, 1 - rank, 0, in, 1 << 16, MPI_CHAR, 1 - rank, 0, world, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
	const char *what = argv[1];
	int provided;
	MPI_Init_thread(&argc, &argv, strcmp(what, "rare") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (!strcmp(what, "rare")) rare_calls();
	if (!strcmp(what, "receives")) every_receive();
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
