/* The timeline: each call and each message, up to a limit. timeline.go reads these records as they lie in memory. */

struct slice {
	int64_t began, ended;
	int32_t call, thread;
};

enum kind { SENT, ARRIVED, JOINED, PROBED };

/* A message belongs to the slice that sent it, or that saw it arrive. For JOINED, peer is a collective's group. */
struct message {
	int64_t bytes;
	int32_t kind, slice, peer, tag;
	uint32_t posted, comm;
};

/* A receive that has been posted. from and tag may be wildcards. posted gives their order, and comm tells
 * communicators apart. */
struct receive {
	const struct group *group;
	int from, tag;
	uint32_t posted, comm;
};

enum { MESSAGES_PER_SLICE = 4 }; /* the room for them, on average */

static int tracing; /* until the room is used up */
static struct slice *slices;
static struct message *messages;
static int32_t slice_room, slice_count, message_count;
static uint32_t receives_posted;

/* The pages are made at once, since a fault for each would cost a call as much as recording it does. */
static void *resident(size_t bytes) {
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (memory == MAP_FAILED) die("no memory for the timeline; ", "give a lower --timeline-limit");
	return memory;
}

static void open_trace(int32_t room) {
	slice_room = room;
	slices = resident(room * sizeof *slices);
	messages = resident(MESSAGES_PER_SLICE * sizeof *messages * room);
	tracing = 1;
}

static void trace_call(const struct call *call, int64_t began, int64_t elapsed, int thread) {
	tracing = slice_count < slice_room;
	if (tracing) slices[slice_count++] = (struct slice){began, began + elapsed, call->number, thread};
}

/* trace_message adds to the last slice. */
static void trace_message(struct message m) {
	m.slice = slice_count - 1;
	tracing &= message_count < MESSAGES_PER_SLICE * slice_room;
	if (tracing) messages[message_count++] = m;
}

static void trace_transfer(const struct transfer *t) {
	if (t->tag != NO_TAG) trace_message((struct message){t->bytes, SENT, 0, t->peer, t->tag});
	if (t->peer == ALL_MEMBERS && t->call->manner == WAITS)
		trace_message((struct message){t->bytes, JOINED, 0, t->group->id});
}

static struct receive receive_from(MPI_Comm comm, int from, int tag) {
	return (struct receive){group_of(comm), from, tag, ++receives_posted, (uint32_t)(uintptr_t)comm};
}

/* The kind is ARRIVED, or PROBED for a message that is seen and left for a later call. */
static void trace_sighting(enum kind kind, struct receive r, const MPI_Status *status) {
	int from = r.from == MPI_ANY_SOURCE ? status->MPI_SOURCE : r.from;
	int tag = r.tag == MPI_ANY_TAG ? status->MPI_TAG : r.tag;
	if (from < 0 || from >= r.group->size) return; /* MPI_PROC_NULL */
	trace_message((struct message){0, kind, 0, r.group->members[from], tag, r.posted, r.comm});
}

static void trace_arrival(struct receive r, const MPI_Status *status) { trace_sighting(ARRIVED, r, status); }
