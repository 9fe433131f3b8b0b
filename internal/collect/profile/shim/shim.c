/*
 * A preloaded library that counts and times a program's MPI calls.
 *
 * It defines both MPI_X and PMPI_X. The Fortran bindings of Open MPI and MPICH are libraries of
 * their own that convert their arguments and call one of the two, so the same wrappers see C,
 * mpif.h, mpi and mpi_f08, whatever the compiler calls its symbols.
 *
 * It never communicates, so a job in which some ranks lack it cannot hang. Each rank writes files
 * beside the library, and spool.go joins them.
 *
 * The parts are one translation unit, so that nothing but the wrappers is exported.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "library.h"
#include "groups.h"
#include "tally.h"
#include "spool.h"

#define EXPORT __attribute__((visibility("default")))
#define PER_THREAD static __thread __attribute__((tls_model("initial-exec")))

static int recording; /* from MPI_Init to MPI_Finalize */
static int threaded;  /* calls may overlap, so the lock guards groups.h and tally.h */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
PER_THREAD int inside; /* the library's calls to itself are not the program's */
PER_THREAD int counted;

static int64_t now(clockid_t clock) {
	struct timespec t;
	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

/* A call that WAITS ends a round: the messages posted since the last one travelled together. */
enum { POSTS, WAITS };

#define WRAP(name, manner, params, args, record) WRAP_EXPANDED(name, manner, params, args, record)
#define WRAP_EXPANDED(name, manner, params, args, record)          \
	EXPORT int PMPI_##name params {                                \
		static struct call this_call = {"MPI_" #name, 0, 0, NULL}; \
		struct call *call = &this_call;                            \
		__typeof__(PMPI_##name) *real = REAL(name);                \
		if (inside || !recording) return real args;                \
		inside = 1;                                                \
		int64_t began = now(CLOCK_MONOTONIC);                      \
		int code = real args;                                      \
		int64_t elapsed = now(CLOCK_MONOTONIC) - began;            \
		if (threaded) pthread_mutex_lock(&lock);                   \
		if (!counted) counted = ++threads;                         \
		tally_call(call, elapsed);                                 \
		if (code == MPI_SUCCESS) { record; }                       \
		if (manner == WAITS) round_open = 0;                       \
		if (threaded) pthread_mutex_unlock(&lock);                 \
		inside = 0;                                                \
		return code;                                               \
	}                                                              \
	EXPORT int MPI_##name params __attribute__((alias("PMPI_" #name)));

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
	write_start(now(CLOCK_REALTIME));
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
		write_end(now(CLOCK_MONOTONIC) - started);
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
