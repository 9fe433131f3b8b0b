//go:build cgo

// The timed loop. It is in C because crossing from Go costs about as much as a small message.

#include <stdlib.h>
#include <time.h>

#include "library.h"

static const struct library *const mpi = &mpibench_mpi;

enum { tag = 1, root = 0 };

// What the calls of one batch work on.
struct workspace {
	char *memory;
	const int *shares;
	char *requests;
	int *statuses;
	struct batch *batch;
};

static inline int64_t now_ns(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static int compute(struct batch *b) {
	int64_t start = now_ns(), now = start;
	while (now - start < b->compute_ns) now = now_ns();
	b->computed_ns += now - start;
	return 0;
}

static inline int invoke(const struct call *c, const struct workspace *w) {
	char *from = w->memory + c->from, *to = w->memory + c->to;
	void *request = w->requests + c->request * mpi->request_bytes;
	switch (c->function) {
	case call_send: return mpi->Send(from, c->count, mpi->byte, c->peer, tag, mpi->world);
	case call_recv: return mpi->Recv(to, c->count, mpi->byte, c->peer, tag, mpi->world, mpi->status_ignore);
	case call_isend: return mpi->Isend(from, c->count, mpi->byte, c->peer, tag, mpi->world, request);
	case call_irecv: return mpi->Irecv(to, c->count, mpi->byte, c->peer, tag, mpi->world, request);
	case call_wait: return mpi->Wait(request, mpi->status_ignore);
	case call_waitall: return mpi->Waitall(c->count, request, w->statuses);
	case call_barrier: return mpi->Barrier(mpi->world);
	case call_bcast: return mpi->Bcast(to, c->count, mpi->byte, root, mpi->world);
	case call_reduce: return mpi->Reduce(from, to, c->count, mpi->float32, mpi->sum, root, mpi->world);
	case call_allreduce: return mpi->Allreduce(from, to, c->count, mpi->float32, mpi->sum, mpi->world);
	case call_allgather: return mpi->Allgather(from, c->count, mpi->byte, to, c->count, mpi->byte, mpi->world);
	case call_reduce_scatter: return mpi->Reduce_scatter(from, to, w->shares, mpi->float32, mpi->sum, mpi->world);
	case call_alltoall: return mpi->Alltoall(from, c->count, mpi->byte, to, c->count, mpi->byte, mpi->world);
	case call_gather: return mpi->Gather(from, c->count, mpi->byte, to, c->count, mpi->byte, root, mpi->world);
	case call_scatter: return mpi->Scatter(from, c->count, mpi->byte, to, c->count, mpi->byte, root, mpi->world);
	case call_alltoallv: {
		const int *sent = w->shares, *received = sent + 2 * c->count;
		return mpi->Alltoallv(from, sent, sent + c->count, mpi->byte, to, received, received + c->count, mpi->byte, mpi->world);
	}
	case call_ibarrier: return mpi->Ibarrier(mpi->world, request);
	case call_ibcast: return mpi->Ibcast(to, c->count, mpi->byte, root, mpi->world, request);
	case call_iallreduce: return mpi->Iallreduce(from, to, c->count, mpi->float32, mpi->sum, mpi->world, request);
	case call_ialltoall: return mpi->Ialltoall(from, c->count, mpi->byte, to, c->count, mpi->byte, mpi->world, request);
	case call_put: return mpi->Put(from, c->count, mpi->byte, c->peer, c->to, c->count, mpi->byte, mpi->window);
	case call_get: return mpi->Get(to, c->count, mpi->byte, c->peer, c->from, c->count, mpi->byte, mpi->window);
	case call_flush: return mpi->Win_flush(c->peer, mpi->window);
	case call_compute: return compute(w->batch);
	}
	abort();
}

// blame records which call failed. MPI_Waitall says only that some request did, so its statuses
// are searched for the real error, and the calls before it for that request's peer.
static int blame(struct batch *b, const struct call *c, const struct workspace *w, int code) {
	b->failed = c->function;
	b->failed_peer = c->peer;
	for (int i = 0; c->function == call_waitall && i < c->count; i++) {
		int error = w->statuses[i * mpi->status_ints + mpi->status_error];
		if (!error || error == mpi->err_pending) continue;
		const struct call *posted = c;
		while (posted->function == call_waitall || posted->request != c->request + i) posted--;
		b->failed_peer = posted->peer;
		return error;
	}
	return code;
}

// ping_pong is repeat for a send and a receive, in either order, with no branch that alternates.
// Those are hard to predict after the library has spun, and would lie between a message and its answer.
static int ping_pong(struct batch *b, const struct call *calls, const struct workspace *w, uint64_t *progress) {
	const int leads = calls[0].function == call_send;
	const struct call *send = &calls[!leads], *recv = &calls[leads];
	const char *from = w->memory + send->from;
	char *to = w->memory + recv->to;
	uint64_t done = __atomic_load_n(progress, __ATOMIC_RELAXED);
	int code;
	int64_t start = now_ns();
	for (int64_t i = b->iterations; i > 0; i--) {
		if (leads && (code = mpi->Send(from, send->count, mpi->byte, send->peer, tag, mpi->world))) return blame(b, send, w, code);
		__atomic_store_n(progress, ++done, __ATOMIC_RELAXED);
		if ((code = mpi->Recv(to, recv->count, mpi->byte, recv->peer, tag, mpi->world, mpi->status_ignore))) return blame(b, recv, w, code);
		if (!leads && (code = mpi->Send(from, send->count, mpi->byte, send->peer, tag, mpi->world))) return blame(b, send, w, code);
	}
	b->elapsed_ns = now_ns() - start;
	return 0;
}

static int is_ping_pong(const struct batch *b, const struct call *calls) {
	if (b->calls != 2 || b->fenced) return 0;
	enum function first = calls[0].function, second = calls[1].function;
	return (first == call_send && second == call_recv) || (first == call_recv && second == call_send);
}

static int repeat(struct batch *b, const struct call *calls, const struct workspace *w, int64_t *each_ns, uint64_t *progress) {
	static const struct call fence = {.function = call_barrier, .peer = -1};
	const struct call *end = calls + b->calls;
	const int time_each = b->fenced || each_ns;
	uint64_t done = __atomic_load_n(progress, __ATOMIC_RELAXED);
	int code;
	int64_t start = now_ns();
	for (int64_t i = 0; i < b->iterations; i++) {
		if (b->fenced) {
			if ((code = mpi->Barrier(mpi->world))) return blame(b, &fence, w, code);
			start = now_ns();
		}
		for (const struct call *c = calls; c < end; c++) {
			if ((code = invoke(c, w))) return blame(b, c, w, code);
			__atomic_store_n(progress, ++done, __ATOMIC_RELAXED);
		}
		if (time_each) {
			int64_t stop = now_ns();
			if (each_ns) each_ns[i] = stop - start;
			b->elapsed_ns += stop - start;
			start = stop;
		}
	}
	if (!time_each) b->elapsed_ns = now_ns() - start;
	return 0;
}

int mpibench_run(struct batch *b, const struct call *calls, char *memory, const int *shares, int64_t *each_ns, uint64_t *progress) {
	struct workspace w = {
		.batch = b,
		.memory = memory,
		.shares = shares,
		.requests = calloc(b->requests + 1, mpi->request_bytes),
		.statuses = calloc(b->requests + 1, max_status_ints * sizeof(int)),
	};
	if (!w.requests || !w.statuses) abort(); // as Go does when it cannot allocate
	int code = !each_ns && is_ping_pong(b, calls) ? ping_pong(b, calls, &w, progress) : repeat(b, calls, &w, each_ns, progress);
	free(w.requests);
	free(w.statuses);
	return code;
}
