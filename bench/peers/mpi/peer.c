// A plain MPI benchmark for two ranks, with the OSU Micro-Benchmarks' definitions.
//
//   mpirun -np 2 peer SECONDS reused|rewritten PROBE BYTES [PROBE BYTES]...
//
// It times each probe for about SECONDS, and prints "PROBE BYTES FIGURE": MB/s for a stream,
// and else microseconds. Buffers and pages are as in docs/method.md.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ranks = 2, full_window = 64, one_sided_window = 128 };
enum { tag = 1, cache_line = 64, huge_page = 2 << 20, rewritten_bytes = 8 << 20 };

static int rank, size, rewritten, window;
// stride is the distance between the buffers of a window's messages.
static size_t stride;
static char *from, *to;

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

// stream_from sends a window from one rank to the other.
static void stream_from(int sender) {
	MPI_Request requests[full_window];
	MPI_Status statuses[full_window];
	char reply = 0;
	for (int i = 0; i < window; i++) {
		if (rank == sender) MPI_Isend(from + i * stride, size, MPI_BYTE, !rank, tag, MPI_COMM_WORLD, &requests[i]);
		else MPI_Irecv(to + i * stride, size, MPI_BYTE, sender, tag, MPI_COMM_WORLD, &requests[i]);
	}
	MPI_Waitall(window, requests, statuses);
	if (rank == sender) MPI_Recv(&reply, 1, MPI_BYTE, !rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	else MPI_Send(&reply, 1, MPI_BYTE, sender, tag, MPI_COMM_WORLD);
}

static void stream(void) { stream_from(0); }
static void incast(void) { stream_from(1); }

// Each of two ranks has the other on both sides.
static void halo(void) {
	MPI_Request requests[4];
	MPI_Status statuses[4];
	for (int i = 0; i < 2; i++) MPI_Irecv(to + i * size, size, MPI_BYTE, !rank, tag, MPI_COMM_WORLD, &requests[i]);
	for (int i = 0; i < 2; i++) MPI_Isend(from + i * size, size, MPI_BYTE, !rank, tag, MPI_COMM_WORLD, &requests[2 + i]);
	MPI_Waitall(4, requests, statuses);
}

// The window covers the buffer that a put writes, or a get reads.
static MPI_Win exposed;

static void one_sided(int puts, int count) {
	for (int i = 0; rank == 0 && i < count; i++) {
		if (puts) MPI_Put(from, size, MPI_BYTE, 1, 0, size, MPI_BYTE, exposed);
		else MPI_Get(from, size, MPI_BYTE, 1, 0, size, MPI_BYTE, exposed);
	}
	if (rank == 0) MPI_Win_flush(1, exposed);
}

static void put(void) { one_sided(1, 1); }
static void get(void) { one_sided(0, 1); }
static void put_window(void) { one_sided(1, one_sided_window); }
static void get_window(void) { one_sided(0, one_sided_window); }

static void allreduce(void) { MPI_Allreduce(from, to, size / sizeof(float), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); }
static void alltoall(void) { MPI_Alltoall(from, size, MPI_BYTE, to, size, MPI_BYTE, MPI_COMM_WORLD); }

static void gather(void) { MPI_Gather(from, size, MPI_BYTE, to, size, MPI_BYTE, 0, MPI_COMM_WORLD); }
static void scatter(void) { MPI_Scatter(from, size, MPI_BYTE, to, size, MPI_BYTE, 0, MPI_COMM_WORLD); }

static void alltoallv(void) {
	const int counts[ranks] = {size, size}, places[ranks] = {0, size};
	MPI_Alltoallv(from, counts, places, MPI_BYTE, to, counts, places, MPI_BYTE, MPI_COMM_WORLD);
}

#define NON_BLOCKING(name, start, ...)             \
	static void name(void) {                       \
		MPI_Request request;                       \
		start(__VA_ARGS__, &request);              \
		MPI_Wait(&request, MPI_STATUS_IGNORE);     \
	}

NON_BLOCKING(ibarrier, MPI_Ibarrier, MPI_COMM_WORLD)
NON_BLOCKING(ibroadcast, MPI_Ibcast, from, size, MPI_BYTE, 0, MPI_COMM_WORLD)
NON_BLOCKING(iallreduce, MPI_Iallreduce, from, to, size / sizeof(float), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD)
NON_BLOCKING(ialltoall, MPI_Ialltoall, from, size, MPI_BYTE, to, size, MPI_BYTE, MPI_COMM_WORLD)

static const struct probe {
	const char *name;
	void (*iteration)(void);
	// A collective is timed call by call, with an untimed barrier between calls.
	int collective, is_one_sided;
} probes[] = {
	{"latency", ping_pong}, {"multi-latency", ping_pong}, {"bandwidth", stream}, {"incast", incast},
	{"allreduce", allreduce, 1}, {"alltoall", alltoall, 1}, {"alltoallv", alltoallv, 1}, {"gather", gather, 1},
	{"scatter", scatter, 1}, {"halo", halo, 1},
	{"ibarrier", ibarrier, 1}, {"ibroadcast", ibroadcast, 1}, {"iallreduce", iallreduce, 1}, {"ialltoall", ialltoall, 1},
	{"write-latency", put, 0, 1}, {"read-latency", get, 0, 1},
	{"write-bandwidth", put_window, 0, 1}, {"read-bandwidth", get_window, 0, 1},
};

static double mean_over_ranks(double value) {
	MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	return value / ranks;
}

static void rewrite(volatile char *buffer, size_t bytes) {
	for (size_t i = 0; i < bytes; i += cache_line) buffer[i] = buffer[i];
}

// rewrite_buffers writes to what this rank sends and receives in one iteration.
static void rewrite_buffers(const struct probe *p) {
	if (p->iteration == stream) {
		rewrite(rank == 0 ? from : to, window * stride);
		return;
	}
	size_t bytes = p->iteration == alltoall ? ranks * size : size;
	rewrite(from, bytes);
	rewrite(to, bytes);
}

// batch returns the timed seconds of n iterations: the mean over ranks for a collective, or else rank 0's.
static double batch(const struct probe *p, long n) {
	const int fenced = p->collective || rewritten;
	MPI_Barrier(MPI_COMM_WORLD);
	double timed = 0, start = now();
	for (long i = 0; i < n; i++) {
		if (rewritten) {
			MPI_Barrier(MPI_COMM_WORLD);
			rewrite_buffers(p);
		}
		if (fenced) {
			MPI_Barrier(MPI_COMM_WORLD);
			start = now();
		}
		p->iteration();
		if (fenced) timed += now() - start;
	}
	if (!fenced) timed = now() - start;
	return p->collective ? mean_over_ranks(timed) : timed;
}

// measure warms up with ever longer batches, and sizes the timed one from the last of them.
static double measure(const struct probe *p, double seconds) {
	long n = 1;
	double took;
	batch(p, 1);
	do {
		double start = now();
		batch(p, n *= 2);
		MPI_Barrier(MPI_COMM_WORLD); // the target of a put does nothing, and would be done at once
		took = mean_over_ranks(now() - start);
	} while (took < seconds / 8);
	n = n * seconds / took + 1;
	// As in mpibench, rank 0 announces the count. A broadcast leaves Open MPI 4.1's MPI_Ibarrier up to a tenth slower.
	MPI_Bcast(&n, 1, MPI_LONG, 0, MPI_COMM_WORLD);
	double us = batch(p, n) * 1e6 / n;
	if (p->iteration == stream || p->iteration == incast) return (double)size * window / us;
	if (p->iteration == put_window || p->iteration == get_window) return (double)size * one_sided_window / us;
	return p->iteration == ping_pong ? us / 2 : us;
}

static char *buffer(void) {
	size_t bytes = (size_t)ranks * size + window * stride;
	float *values = aligned_alloc(huge_page, (bytes / huge_page + 1) * huge_page);
	if (!values) MPI_Abort(MPI_COMM_WORLD, 2);
	for (size_t i = 0; i <= bytes / sizeof(float); i++) values[i] = 1 + i % 64;
	return (char *)values;
}

int main(int argc, char **argv) {
	int started;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &started);
	if (started != ranks || argc < 5 || argc % 2 == 0) {
		fputs("usage: mpirun -np 2 peer SECONDS reused|rewritten PROBE BYTES [PROBE BYTES]...\n", stderr);
		MPI_Abort(MPI_COMM_WORLD, 2);
	}
	rewritten = !strcmp(argv[2], "rewritten");
	for (int arg = 3; arg < argc; arg += 2) {
		size = atoi(argv[arg + 1]);
		stride = rewritten ? size : 0;
		window = stride * full_window > rewritten_bytes ? rewritten_bytes / stride : full_window;
		if (window < 2) window = 2;
		from = buffer(), to = buffer();
		for (const struct probe *p = probes; p < probes + sizeof probes / sizeof *p; p++) {
			if (strcmp(p->name, argv[arg])) continue;
			if (p->is_one_sided) {
				MPI_Win_create(to, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed);
				MPI_Win_lock_all(0, exposed);
			}
			double figure = measure(p, atof(argv[1]));
			if (p->is_one_sided) {
				MPI_Barrier(MPI_COMM_WORLD);
				MPI_Win_unlock_all(exposed);
				MPI_Win_free(&exposed);
			}
			if (rank == 0) printf("%s %d %g\n", p->name, size, figure);
		}
		free(from), free(to);
	}
	return MPI_Finalize();
}
