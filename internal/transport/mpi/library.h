// The part of MPI that mpibench calls, declared without mpi.h. A process loads one library.

#include <stddef.h>
#include <stdint.h>

// A handle is an int in MPICH, and a pointer in Open MPI and the standard ABI. On the 64-bit processors
// that Linux runs on, either travels in one register or stack slot, so one prototype serves all.
typedef uintptr_t handle;

// The longest text and the largest status of any interface.
enum { max_text = 8192, max_status_ints = 8 };

struct library {
	int (*Init)(int *, char ***);
	int (*Finalize)(void);
	int (*Get_library_version)(char *, int *);
	int (*Error_string)(int, char *, int *);
	int (*Comm_set_errhandler)(handle, handle);
	int (*Comm_rank)(handle, int *);
	int (*Comm_size)(handle, int *);
	int (*Send)(const void *, int, handle, int, int, handle);
	int (*Recv)(void *, int, handle, int, int, handle, void *);
	int (*Isend)(const void *, int, handle, int, int, handle, void *);
	int (*Irecv)(void *, int, handle, int, int, handle, void *);
	int (*Wait)(void *, void *);
	int (*Waitall)(int, void *, void *);
	int (*Barrier)(handle);
	int (*Bcast)(void *, int, handle, int, handle);
	int (*Reduce)(const void *, void *, int, handle, handle, int, handle);
	int (*Allreduce)(const void *, void *, int, handle, handle, handle);
	int (*Allgather)(const void *, int, handle, void *, int, handle, handle);
	int (*Reduce_scatter)(const void *, void *, const int *, handle, handle, handle);
	int (*Alltoall)(const void *, int, handle, void *, int, handle, handle);
	int (*Gather)(const void *, int, handle, void *, int, handle, int, handle);
	int (*Scatter)(const void *, int, handle, void *, int, handle, int, handle);
	int (*Alltoallv)(const void *, const int *, const int *, handle, void *, const int *, const int *, handle, handle);
	int (*Ibarrier)(handle, void *);
	int (*Ibcast)(void *, int, handle, int, handle, void *);
	int (*Iallreduce)(const void *, void *, int, handle, handle, handle, void *);
	int (*Ialltoall)(const void *, int, handle, void *, int, handle, handle, void *);
	int (*Win_create)(void *, intptr_t, int, handle, handle, handle *);
	int (*Win_set_errhandler)(handle, handle);
	int (*Win_lock_all)(int, handle);
	int (*Win_unlock_all)(handle);
	int (*Win_free)(handle *);
	int (*Win_flush)(int, handle);
	int (*Put)(const void *, int, handle, int, intptr_t, int, handle, handle);
	int (*Get)(void *, int, handle, int, intptr_t, int, handle, handle);

	handle world, byte, float32, sum, errors_return, info_null;
	// window is zero until one has been made. An int handle fills its low bytes.
	handle window;
	void *status_ignore;
	size_t request_bytes;
	// A status is status_ints ints, with MPI_ERROR at the index status_error.
	int status_ints, status_error, err_pending;
};

extern struct library mpibench_mpi;

// mpibench_load returns NULL, or the reason that the library is of no use.
const char *mpibench_load(const char *path);

// These return the version of a library that the process has loaded, or NULL if it has not.
const char *mpibench_ucx_version(void);
const char *mpibench_libfabric_version(void);

// These return an MPI error code. Texts have room for max_text bytes.
int mpibench_version(char *text);
int mpibench_error_text(int code, char *text);
int mpibench_init(int *rank, int *ranks);
int mpibench_finalize(void);
// All ranks must call these together. The window lets them reach each other's memory, at offsets from its start.
int mpibench_open_window(void *memory, size_t bytes);
int mpibench_close_window(void);

enum function {
	call_send, call_recv, call_isend, call_irecv, call_wait, call_waitall,
	call_barrier, call_bcast, call_reduce, call_allreduce, call_allgather, call_reduce_scatter, call_alltoall,
	call_gather, call_scatter, call_alltoallv, call_ibarrier, call_ibcast, call_iallreduce, call_ialltoall,
	call_put, call_get, call_flush, call_compute,
};

// A call is one MPI call, with all that can be worked out beforehand.
struct call {
	enum function function;
	int peer;
	// count is in bytes, in floats for a reduction, and in requests for MPI_Waitall.
	int count;
	// request is the index of the first request that the call makes or waits for.
	int request;
	size_t from, to;
};

// A batch is how to repeat a list of calls, and how that went.
struct batch {
	int calls, requests, fenced;
	// compute_ns is how long call_compute keeps the CPU busy.
	int64_t iterations, compute_ns;

	int64_t elapsed_ns, computed_ns;
	// After a failure: the function, and the peer or -1.
	enum function failed;
	int failed_peer;
};

// mpibench_run returns an MPI error code. shares are the counts for MPI_Reduce_scatter, or for
// MPI_Alltoallv its four arrays in turn, each as long as the call's count.
// each_ns may be NULL. progress rises as calls return.
int mpibench_run(struct batch *, const struct call *, char *memory, const int *shares, int64_t *each_ns, uint64_t *progress);
