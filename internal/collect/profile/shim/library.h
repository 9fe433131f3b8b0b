/*
 * Finding the MPI library. The shim is preloaded into launchers and shells too, so it names no
 * symbol of that library, and looks each one up when it is first needed.
 */

static void die(const char *what, const char *detail) {
	fprintf(stderr, "mpibench profile: %s%s\n", what, detail);
	_exit(125);
}

static void *zeroed(size_t count, size_t size) {
	void *memory = calloc(count ? count : 1, size);
	if (!memory) die("out of memory", "");
	return memory;
}

static int64_t now(clockid_t clock) {
	struct timespec t;
	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static Dl_info this_shim(void) {
	Dl_info info;
	dladdr((void *)this_shim, &info);
	return info;
}

/* A library that was opened privately, as by Python, is not on the path of RTLD_NEXT. */
static void *private_symbol(const char *name) {
	struct link_map *object = NULL;
	dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &object);
	for (; object; object = object->l_next) {
		void *handle = object->l_name[0] ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
		void *symbol = handle ? dlsym(handle, name) : NULL;
		Dl_info owner;
		if (symbol && dladdr(symbol, &owner) && owner.dli_fbase != this_shim().dli_fbase) return symbol;
		if (handle) dlclose(handle);
	}
	return NULL;
}

static void refuse_other_interface(void);

/* Every wrapper passes here before its first call, so a library that it would crash is refused in time. */
static void *library_function(const char *name) {
	refuse_other_interface();
	void *symbol = dlsym(RTLD_NEXT, name);
	if (!symbol) symbol = private_symbol(name);
	if (!symbol) die("the program's MPI library lacks ", name);
	return symbol;
}

/* The program may hold its own copy of a variable, which is then the one that counts. */
static void *library_variable(const char *name) {
	void *symbol = dlsym(RTLD_DEFAULT, name);
	return symbol ? symbol : private_symbol(name);
}

#define REAL(name) LIBRARY(PMPI_##name)
#define LIBRARY(symbol)                                           \
	({                                                            \
		static void *cached;                                      \
		void *found = __atomic_load_n(&cached, __ATOMIC_RELAXED); \
		if (!found) {                                             \
			found = library_function(#symbol);                    \
			__atomic_store_n(&cached, found, __ATOMIC_RELAXED);   \
		}                                                         \
		(__typeof__(symbol) *)found;                              \
	})

/* The binary interfaces, as the message about a mismatch names them. */
static const char standard_abi[] = "the MPI standard ABI (libmpi_abi, built with mpicc_abi)";
static const char open_mpi_abi[] = "Open MPI";
static const char mpich_abi[] = "a library of the MPICH family";

/* Open MPI's handles are addresses, and those of the other interfaces are constants. */
#if MPI_ABI_VERSION > 0
#define BUILT_FOR standard_abi
#define WORLD MPI_COMM_WORLD
#define BYTES MPI_BYTE
#elif defined OPEN_MPI
#define BUILT_FOR open_mpi_abi
#define WORLD ((MPI_Comm)library_variable("ompi_mpi_comm_world"))
#define BYTES ((MPI_Datatype)library_variable("ompi_mpi_byte"))
#else
#define BUILT_FOR mpich_abi
#define WORLD MPI_COMM_WORLD
#define BYTES MPI_BYTE
#endif

/* An implementation's own library has MPI_Abi_get_version too, and answers -1. */
static const char *loaded_interface(void) {
	int (*get_version)(int *, int *) = library_variable("PMPI_Abi_get_version");
	int major = -1, minor;
	if (get_version) get_version(&major, &minor);
	if (major > 0) return standard_abi;
	return library_variable("ompi_mpi_comm_world") ? open_mpi_abi : mpich_abi;
}
