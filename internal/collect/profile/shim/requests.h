/*
 * What requests stand for. A persistent one is remembered from its making, so that each start can be counted.
 * On a timeline, a receive is remembered until the call that completes it.
 */

struct request {
	MPI_Request handle;
	int is_persistent, is_unsized;
	/* transfers are what each start sends. */
	struct transfer *transfers;
	int transfer_count;
	/* receive has a group if the request receives, and is_awaited is set until its message has arrived. */
	struct receive receive;
	int is_awaited;
	struct request *next;
};

static struct request *requests[4096];
static struct request *being_made; /* takes the transfers in place of the tally */

static struct request **link_to(MPI_Request handle) {
	struct request **link = &requests[(uint64_t)(uintptr_t)handle * 0x9e3779b97f4a7c15u >> 52];
	while (*link && (*link)->handle != handle) link = &(*link)->next;
	return link;
}

static void forget_request(MPI_Request handle) {
	struct request **link = link_to(handle), *found = *link;
	if (!found) return;
	*link = found->next;
	free(found->transfers);
	free(found);
}

static struct request *remember_request(MPI_Request handle, int is_persistent) {
	forget_request(handle);
	struct request *made = *link_to(handle) = zeroed(1, sizeof *made);
	made->handle = handle;
	made->is_persistent = is_persistent;
	return made;
}

static void record_transfer(const struct transfer *t) {
	if (being_made) {
		being_made->transfers = realloc(being_made->transfers, (being_made->transfer_count + 1) * sizeof *t);
		if (!being_made->transfers) die("out of memory", "");
		being_made->transfers[being_made->transfer_count++] = *t;
		return;
	}
	tally_transfer(t);
	if (tracing) trace_transfer(t);
}

static void record_message(const struct call *call, const struct group *group, int to, int tag, int64_t bytes) {
	if (to < 0 || to >= group->size) return; /* MPI_PROC_NULL */
	record_transfer(&(struct transfer){call, group, group->members[to], tag, bytes});
}

static void record_unsized(struct call *call) {
	if (being_made) being_made->is_unsized = 1;
	else call->unsized = 1;
}

static void record_starts(struct call *call, int count, const MPI_Request *handles) {
	for (int i = 0; i < count; i++) {
		struct request *r = *link_to(handles[i]);
		if (!r || r->is_unsized) call->unsized = 1;
		if (!r) continue;
		for (int k = 0; k < r->transfer_count; k++) record_transfer(&r->transfers[k]);
		r->is_awaited = r->receive.group != NULL;
		if (r->is_awaited) r->receive.posted = ++receives_posted;
	}
}

static void await_receive(MPI_Request handle, struct receive receive) {
	struct request *r = remember_request(handle, 0);
	r->receive = receive;
	r->is_awaited = 1;
}

/* A call that completes requests wipes their handles, and may be given no room for their statuses. */
PER_THREAD MPI_Request *watched;
PER_THREAD MPI_Status *spare_statuses;
PER_THREAD int watch_room;
PER_THREAD uint32_t posted_before; /* a later receive is another thread's, with a handle that was used again */
static int has_cancelled;

/* watch keeps the handles, which may be NULL, and returns statuses that will be filled in. */
static MPI_Status *watch(int count, const MPI_Request *handles, MPI_Status *statuses) {
	if (count >= watch_room) {
		free(watched);
		free(spare_statuses);
		watch_room = 2 * count + 1;
		watched = zeroed(watch_room, sizeof *watched);
		spare_statuses = zeroed(watch_room, sizeof *spare_statuses);
	}
	if (handles && count > 0) memcpy(watched, handles, count * sizeof *watched);
	posted_before = __atomic_load_n(&receives_posted, __ATOMIC_RELAXED);
	return statuses == MPI_STATUS_IGNORE ? spare_statuses : statuses;
}

/* trace_completion takes a place among the watched handles, or MPI_UNDEFINED. */
static void trace_completion(int place, MPI_Status *status) {
	struct request *r = place < 0 ? NULL : *link_to(watched[place]);
	if (!r || !r->is_awaited || r->receive.posted > posted_before) return;
	int is_cancelled = 0;
	if (has_cancelled) REAL(Test_cancelled)(status, &is_cancelled);
	if (!is_cancelled) trace_arrival(r->receive, status);
	r->is_awaited = 0;
	if (!r->is_persistent) forget_request(r->handle);
}

/* With no places, all the watched requests have completed. */
static void trace_completions(int count, const int *places, MPI_Status *statuses) {
	for (int i = 0; i < count; i++) trace_completion(places ? places[i] : i, &statuses[i]);
}
