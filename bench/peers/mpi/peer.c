// A plain MPI benchmark for two ranks, with the OSU Micro-Benchmarks' definitions.
//
//   mpirun -np 2 peer SECONDS PROBE BYTES [PROBE BYTES]...
//
// It times each probe for about SECONDS, and prints "PROBE BYTES FIGURE": MB/s for bandwidth,
// and microseconds for latency, allreduce and alltoall.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ranks = 2, window = 64, tag = 1, page = 4096 };

static int rank, size;
static float *from, *to;

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec * 1e-9;
}

static void ping_pong(void) {
	if (rank == 0) MPI_Send(from, size, MPI_BYTE, 1, tag, MPI_COMM_WORLD);
	MPI_Recv(to, size, MPI_BYTE, !rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	if (rank == 1) MPI_Send(from, size, MPI_BYTE, 0, tag, MPI_COMM_WORLD);
}

static void stream(void) {
	MPI_Request requests[window];
	MPI_Status statuses[window];
	char reply = 0;
	for (int i = 0; i < window; i++) {
		if (rank == 0) MPI_Isend(from, size, MPI_BYTE, 1, tag, MPI_COMM_WORLD, &requests[i]);
		else MPI_Irecv(to, size, MPI_BYTE, 0, tag, MPI_COMM_WORLD, &requests[i]);
	}
	MPI_Waitall(window, requests, statuses);
	if (rank == 0) MPI_Recv(&reply, 1, MPI_BYTE, 1, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	else MPI_Send(&reply, 1, MPI_BYTE, 0, tag, MPI_COMM_WORLD);
}

static void allreduce(void) { MPI_Allreduce(from, to, size / sizeof(float), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); }
static void alltoall(void) { MPI_Alltoall(from, size, MPI_BYTE, to, size, MPI_BYTE, MPI_COMM_WORLD); }

static const struct probe {
	const char *name;
	void (*iteration)(void);
	// A collective is timed call by call, with an untimed barrier between calls.
	int collective;
} probes[] = {{"latency", ping_pong, 0}, {"bandwidth", stream, 0}, {"allreduce", allreduce, 1}, {"alltoall", alltoall, 1}};

static double mean_over_ranks(double value) {
	MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	return value / ranks;
}

// batch returns the timed seconds of n iterations.
static double batch(const struct probe *p, long n) {
	MPI_Barrier(MPI_COMM_WORLD);
	double timed = 0, start = now();
	for (long i = 0; i < n; i++) {
		if (p->collective) {
			MPI_Barrier(MPI_COMM_WORLD);
			start = now();
		}
		p->iteration();
		if (p->collective) timed += now() - start;
	}
	return mean_over_ranks(p->collective ? timed : now() - start);
}

// measure warms up with ever longer batches, and sizes the timed one from the last of them.
static double measure(const struct probe *p, double seconds) {
	long n = 1;
	double took;
	batch(p, 1);
	do {
		double start = now();
		batch(p, n *= 2);
		took = mean_over_ranks(now() - start);
	} while (took < seconds / 8);
	n = n * seconds / took + 1;
	double us = batch(p, n) * 1e6 / n;
	if (p->iteration == stream) return (double)size * window / us;
	return p->iteration == ping_pong ? us / 2 : us;
}

static float *buffer(void) {
	size_t bytes = ((size_t)ranks * size / page + 1) * page;
	float *values = aligned_alloc(page, bytes);
	if (!values) MPI_Abort(MPI_COMM_WORLD, 2);
	for (size_t i = 0; i < bytes / sizeof(float); i++) values[i] = 1 + i % 64;
	return values;
}

int main(int argc, char **argv) {
	int started;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &started);
	if (started != ranks || argc < 4 || argc % 2) {
		fputs("usage: mpirun -np 2 peer SECONDS PROBE BYTES [PROBE BYTES]...\n", stderr);
		MPI_Abort(MPI_COMM_WORLD, 2);
	}
	for (int arg = 2; arg < argc; arg += 2) {
		size = atoi(argv[arg + 1]);
		from = buffer(), to = buffer();
		for (const struct probe *p = probes; p < probes + sizeof probes / sizeof *p; p++) {
			if (strcmp(p->name, argv[arg])) continue;
			double figure = measure(p, atof(argv[1]));
			if (rank == 0) printf("%s %d %g\n", p->name, size, figure);
		}
		free(from), free(to);
	}
	return MPI_Finalize();
}
