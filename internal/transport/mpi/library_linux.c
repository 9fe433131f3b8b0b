//go:build cgo

// Loading, starting and stopping the library.

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>

#include "library.h"

struct library mpibench_mpi;
static struct library *const mpi = &mpibench_mpi;

// UCX, PSM and MPICH install signal handlers as they load and start, some without SA_ONSTACK,
// which the Go runtime cannot survive. So Go's are put back after each such step.
static struct sigaction go_handlers[NSIG];

static void save_handlers(void) {
	for (int signal = 1; signal < NSIG; signal++) sigaction(signal, NULL, &go_handlers[signal]);
}

static void restore_handlers(void) {
	for (int signal = 1; signal < NSIG; signal++) sigaction(signal, &go_handlers[signal], NULL);
}

static const char *missing;

static void *need(void *library, const char *name) {
	void *symbol = dlsym(library, name);
	if (!symbol) missing = name;
	return symbol;
}

static void use_open_mpi(void *library) {
	mpi->world = (handle)need(library, "ompi_mpi_comm_world");
	mpi->byte = (handle)need(library, "ompi_mpi_byte");
	mpi->float32 = (handle)need(library, "ompi_mpi_float");
	mpi->sum = (handle)need(library, "ompi_mpi_op_sum");
	mpi->errors_return = (handle)need(library, "ompi_mpi_errors_return");
	mpi->info_null = (handle)need(library, "ompi_mpi_info_null");
	mpi->status_ignore = NULL;
	mpi->request_bytes = sizeof(void *);
	mpi->status_ints = 6;
	mpi->status_error = 2;
	mpi->err_pending = 19;
}

static void use_mpich(void *library) {
	need(library, "MPIR_Dup_fn");
	mpi->world = 0x44000000;
	mpi->byte = 0x4c00010d;
	mpi->float32 = 0x4c00040a;
	mpi->sum = 0x58000003;
	mpi->errors_return = 0x54000001;
	mpi->info_null = 0x1c000000;
	mpi->status_ignore = (void *)1;
	mpi->request_bytes = sizeof(int);
	mpi->status_ints = 5;
	mpi->status_error = 4;
	mpi->err_pending = 18;
}

// The values are those of ABI version 1, which MPI 5.0 defines.
static void use_standard_abi(void) {
	mpi->world = 0x101;
	mpi->byte = 0x247;
	mpi->float32 = 0x210;
	mpi->sum = 0x21;
	mpi->errors_return = 0x143;
	mpi->info_null = 0x130;
	mpi->status_ignore = NULL;
	mpi->request_bytes = sizeof(void *);
	mpi->status_ints = 8;
	mpi->status_error = 2;
	mpi->err_pending = 18;
}

// standard_abi_version returns -1 for a library with an interface of its own. The library must be
// asked, since an implementation's two libraries export much the same symbols.
static int standard_abi_version(void *library) {
	int (*get_version)(int *, int *) = dlsym(library, "MPI_Abi_get_version");
	int major = -1, minor;
	if (get_version) get_version(&major, &minor);
	return major;
}

const char *mpibench_load(const char *path) {
	static char reason[128];
	save_handlers();
	void *library = dlopen(path, RTLD_LAZY | RTLD_GLOBAL); // Open MPI's plugins look for its symbols globally
	restore_handlers();
	if (!library) return dlerror();

	missing = NULL;
	int abi = standard_abi_version(library);
	if (abi > 1) return "it has a later version of the standard ABI than 1";
	if (abi == 1) use_standard_abi();
	else if (dlsym(library, "ompi_mpi_comm_world")) use_open_mpi(library);
	else use_mpich(library);
#define BIND(name) mpi->name = need(library, "MPI_" #name)
	BIND(Init); BIND(Finalize); BIND(Get_library_version); BIND(Error_string);
	BIND(Comm_set_errhandler); BIND(Comm_rank); BIND(Comm_size);
	BIND(Send); BIND(Recv); BIND(Isend); BIND(Irecv); BIND(Wait); BIND(Waitall);
	BIND(Barrier); BIND(Bcast); BIND(Reduce); BIND(Allreduce); BIND(Allgather); BIND(Reduce_scatter); BIND(Alltoall);
	BIND(Gather); BIND(Scatter); BIND(Alltoallv); BIND(Ibarrier); BIND(Ibcast); BIND(Iallreduce); BIND(Ialltoall);
	BIND(Win_create); BIND(Win_set_errhandler); BIND(Win_lock_all); BIND(Win_unlock_all); BIND(Win_free);
	BIND(Win_flush); BIND(Put); BIND(Get);
	if (!missing) return NULL;
	snprintf(reason, sizeof reason, "it has no %s", missing);
	return reason;
}

// loaded_symbol looks in a library only if the process has loaded it already.
static void *loaded_symbol(const char *soname, const char *name) {
	void *library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
	if (!library) return NULL;
	void *symbol = dlsym(library, name);
	dlclose(library);
	return symbol;
}

const char *mpibench_ucx_version(void) {
	const char *(*version)(void) = loaded_symbol("libucp.so.0", "ucp_get_version_string");
	return version ? version() : NULL;
}

// fi_version would leave out the patch level.
const char *mpibench_libfabric_version(void) {
	const int fi_type_version = 18;
	const char *(*to_string)(const void *, int) = loaded_symbol("libfabric.so.1", "fi_tostr");
	return to_string ? to_string("", fi_type_version) : NULL;
}

int mpibench_version(char *text) {
	int length;
	return mpi->Get_library_version(text, &length);
}

int mpibench_error_text(int code, char *text) {
	int length;
	return mpi->Error_string(code, text, &length);
}

int mpibench_init(int *rank, int *ranks) {
	// Plain MPI_Init, as most applications call it: any thread level can turn on the library's locks.
	int code = mpi->Init(NULL, NULL);
	restore_handlers();
	if (!code) code = mpi->Comm_set_errhandler(mpi->world, mpi->errors_return);
	if (!code) code = mpi->Comm_rank(mpi->world, rank);
	if (!code) code = mpi->Comm_size(mpi->world, ranks);
	return code;
}

int mpibench_open_window(void *memory, size_t bytes) {
	handle window = 0;
	int code = mpi->Win_create(memory, bytes, 1, mpi->info_null, mpi->world, &window);
	if (!code) code = mpi->Win_set_errhandler(window, mpi->errors_return);
	if (!code) code = mpi->Win_lock_all(0, window);
	if (!code) mpi->window = window;
	return code;
}

int mpibench_close_window(void) {
	if (!mpi->window) return 0;
	int code = mpi->Win_unlock_all(mpi->window);
	return code ? code : mpi->Win_free(&mpi->window);
}

int mpibench_finalize(void) {
	int code = mpi->Finalize();
	restore_handlers();
	return code;
}
