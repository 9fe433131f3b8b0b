/*
 * A preloaded library that counts and times a program's MPI calls.
 *
 * It defines both MPI_X and PMPI_X. The Fortran bindings of Open MPI and MPICH are libraries of
 * their own that convert their arguments and call one of the two, so the same wrappers see C,
 * mpif.h, mpi and mpi_f08, whatever the compiler calls its symbols.
 *
 * Each rank writes files beside the library, and spool.go joins them. It communicates only to compare
 * clocks for a timeline, so a job in which some ranks lack it cannot hang.
 *
 * The parts are one translation unit, so that nothing but the wrappers is exported.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Open MPI 5 has these calls of MPI 4, though it claims only 3.1. Open MPI 4 has some as an extension. */
#define HAS_MPI_4_CALLS (MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5)
#if OMPI_MAJOR_VERSION == 4
#include <mpi-ext.h>
#endif

#define EXPORT __attribute__((visibility("default")))
#define PER_THREAD static __thread __attribute__((tls_model("initial-exec")))

#include "library.h"
#include "groups.h"
#include "neighbours.h"
#include "tally.h"
#include "trace.h"
#include "requests.h"
#include "clocks.h"
#include "usage.h"
#include "spool.h"

static int recording; /* from MPI_Init to MPI_Finalize */
static int threaded;  /* calls may overlap, so the lock guards all that is recorded */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
PER_THREAD int inside; /* the library's calls to itself are not the program's */
PER_THREAD int counted;

/*
 * A wrapper runs "record" after a call that succeeded. On a timeline it also runs "before" ahead of the call,
 * without the lock, and "after" behind "record".
 */
#define WRAP(name, manner, params, args, record) WRAP_TRACED(name, manner, params, args, record, , )
#define WRAP_TRACED(name, manner, params, args, record, before, after) \
	WRAP_EXPANDED(MPI, name, manner, params, args, record, before, after)
#define WRAP_EXPANDED(prefix, name, manner, params, args, record, before, after) \
	EXPORT int P##prefix##_##name params {                                       \
		static struct call this_call = {"MPI_" #name, manner};                   \
		struct call *call = &this_call;                                          \
		__typeof__(P##prefix##_##name) *real = LIBRARY(P##prefix##_##name);      \
		if (inside || !recording) return real args;                              \
		inside = 1;                                                              \
		if (tracing) { before; }                                                 \
		int64_t began = now(CLOCK_MONOTONIC);                                    \
		int code = real args;                                                    \
		enter_record(call, began);                                               \
		if (code == MPI_SUCCESS) { record; }                                     \
		if (code == MPI_SUCCESS && tracing) { after; }                           \
		leave_record(call);                                                      \
		return code;                                                             \
	}                                                                            \
	EXPORT int prefix##_##name params __attribute__((alias("P" #prefix "_" #name)));

static void enter_record(struct call *call, int64_t began) {
	int64_t elapsed = now(CLOCK_MONOTONIC) - began;
	if (threaded) pthread_mutex_lock(&lock);
	if (!counted) counted = ++threads;
	tally_call(call, elapsed);
	if (tracing) trace_call(call, began, elapsed, counted);
}

static void leave_record(const struct call *call) {
	if (call->manner == WAITS) round_open = 0;
	being_made = NULL;
	if (threaded) pthread_mutex_unlock(&lock);
	inside = 0;
}

#define UNPACK(...) __VA_ARGS__

/* The call that makes the persistent form of a collective. What "record" would count is kept for each start. */
#define PERSISTENT_AS(prefix, name, params, args, record)                                                    \
	WRAP_EXPANDED(prefix, name, POSTS, (UNPACK params, MPI_Info info, MPI_Request *r), (UNPACK args, info, r), \
		being_made = remember_request(*r, 1); record, , )
#if HAS_MPI_4_CALLS
#define PERSISTENT(name, params, args, record) PERSISTENT_AS(MPI, name, params, args, record)
#elif OMPI_HAVE_MPI_EXT_PCOLLREQ
#define PERSISTENT(name, params, args, record) PERSISTENT_AS(MPIX, name, params, args, record)
#else
#define PERSISTENT(name, params, args, record)
#endif

#include "timed_calls.h"

#define COUNT int
#define OFFSET int
#define SIZED(name) name
#include "sized_calls.h"

#if MPI_VERSION >= 4 /* the same calls, with large counts */
#undef COUNT
#undef OFFSET
#undef SIZED
#define COUNT MPI_Count
#define OFFSET MPI_Aint
#define SIZED(name) name##_c
#include "sized_calls.h"
#endif

static int64_t started;

static int begin(int code) {
	inside = 0;
	if (code != MPI_SUCCESS || recording) return code;
	int level;
	REAL(Query_thread)(&level);
	threaded = level == MPI_THREAD_MULTIPLE;
	open_groups();
	open_neighbours();
	write_start(now(CLOCK_REALTIME));
	long long limit = timeline_limit();
	if (limit > 0) {
		open_trace((limit + world_size - 1) / world_size);
		open_clocks();
	}
	open_usage();
	started = now(CLOCK_MONOTONIC);
	recording = 1;
	return code;
}

EXPORT int PMPI_Init(int *argc, char ***argv) {
	if (inside) return REAL(Init)(argc, argv);
	inside = 1;
	return begin(REAL(Init)(argc, argv));
}

EXPORT int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
	if (inside) return REAL(Init_thread)(argc, argv, required, provided);
	inside = 1;
	return begin(REAL(Init_thread)(argc, argv, required, provided));
}

EXPORT int PMPI_Finalize(void) {
	if (recording) {
		recording = 0;
		int64_t ended = now(CLOCK_MONOTONIC);
		read_usage();
		if (slices) {
			offset_after = compare_clocks();
			REAL(Comm_free)(&clock_comm);
			write_trace(started, ended);
		}
		write_end(ended - started);
	}
	return REAL(Finalize)();
}

/* The handle is gone after the call, and may at once name another thread's request. */
EXPORT int PMPI_Request_free(MPI_Request *request) {
	if (recording && !inside && request) {
		if (threaded) pthread_mutex_lock(&lock);
		forget_request(*request);
		if (threaded) pthread_mutex_unlock(&lock);
	}
	return REAL(Request_free)(request);
}

EXPORT int MPI_Init(int *, char ***) __attribute__((alias("PMPI_Init")));
EXPORT int MPI_Init_thread(int *, char ***, int, int *) __attribute__((alias("PMPI_Init_thread")));
EXPORT int MPI_Finalize(void) __attribute__((alias("PMPI_Finalize")));
EXPORT int MPI_Request_free(MPI_Request *) __attribute__((alias("PMPI_Request_free")));
