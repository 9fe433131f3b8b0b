/* The members of communicators and windows, as ranks of the world. */

/* A group lives for the whole run. Communicators with the same members share one. */
struct group {
	int id, size;
	int self;     /* this rank's place, or MPI_UNDEFINED in the far side of an intercommunicator */
	int *members; /* -1 for a process of another world */
	struct group *next;
};

static struct group *groups;
static MPI_Group world_group;
static int world_rank, world_size, comm_key, window_key;

/* A freed communicator's handle is reused, so freeing any one outdates the cache. */
static unsigned frees = 1;
static struct {
	MPI_Comm comm;
	unsigned frees;
	struct group *group;
} recent[16];

static int comm_copied(MPI_Comm comm, int key, void *state, void *from, void *to, int *keep) {
	*(void **)to = from;
	*keep = 1;
	return MPI_SUCCESS;
}

static int comm_freed(MPI_Comm comm, int key, void *group, void *state) {
	__atomic_add_fetch(&frees, 1, __ATOMIC_RELAXED);
	return MPI_SUCCESS;
}

static int window_copied(MPI_Win window, int key, void *state, void *from, void *to, int *keep) {
	*keep = 0;
	return MPI_SUCCESS;
}

static int window_freed(MPI_Win window, int key, void *group, void *state) { return MPI_SUCCESS; }

/* intern frees its argument. */
static struct group *intern(MPI_Group handle) {
	struct group made = {groups ? groups->id + 1 : 0, 0, 0, NULL, groups};
	REAL(Group_size)(handle, &made.size);
	REAL(Group_rank)(handle, &made.self);
	made.members = zeroed(made.size, sizeof(int));
	int *places = zeroed(made.size, sizeof(int));
	for (int i = 0; i < made.size; i++) made.members[i] = places[i] = i;
	/* Translating takes quadratic time in some libraries, and the first group is the world. */
	if (groups) REAL(Group_translate_ranks)(handle, made.size, places, world_group, made.members);
	for (int i = 0; i < made.size; i++)
		if (made.members[i] == MPI_UNDEFINED) made.members[i] = -1;
	free(places);
	REAL(Group_free)(&handle);

	for (struct group *g = groups; g; g = g->next)
		if (g->size == made.size && !memcmp(g->members, made.members, made.size * sizeof(int))) {
			free(made.members);
			return g;
		}
	groups = zeroed(1, sizeof made);
	*groups = made;
	return groups;
}

static struct group *look_up_group(MPI_Comm comm) {
	struct group *group;
	int found, between;
	REAL(Comm_get_attr)(comm, comm_key, &group, &found);
	if (found) return group;
	MPI_Group handle;
	REAL(Comm_test_inter)(comm, &between);
	(between ? REAL(Comm_remote_group) : REAL(Comm_group))(comm, &handle);
	group = intern(handle);
	REAL(Comm_set_attr)(comm, comm_key, group);
	return group;
}

/* group_of returns those that a rank of the communicator can send to. */
static struct group *group_of(MPI_Comm comm) {
	unsigned slot = (uint64_t)(uintptr_t)comm * 0x9e3779b97f4a7c15u >> 60;
	unsigned current = __atomic_load_n(&frees, __ATOMIC_RELAXED);
	if (recent[slot].comm != comm || recent[slot].frees != current) {
		recent[slot].comm = comm;
		recent[slot].frees = current;
		recent[slot].group = look_up_group(comm);
	}
	return recent[slot].group;
}

static struct group *group_of_window(MPI_Win window) {
	struct group *group;
	int found;
	REAL(Win_get_attr)(window, window_key, &group, &found);
	if (found) return group;
	MPI_Group handle;
	REAL(Win_get_group)(window, &handle);
	group = intern(handle);
	REAL(Win_set_attr)(window, window_key, group);
	return group;
}

static void open_groups(void) {
	MPI_Comm world = WORLD;
	REAL(Comm_rank)(world, &world_rank);
	REAL(Comm_size)(world, &world_size);
	REAL(Comm_group)(world, &world_group);
	REAL(Comm_create_keyval)(comm_copied, comm_freed, &comm_key, NULL);
	REAL(Win_create_keyval)(window_copied, window_freed, &window_key, NULL);
	group_of(world);
}
