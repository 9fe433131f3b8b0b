/* What a rank has counted. Memory grows with the kinds of traffic, never with the number of calls. */

struct call {
	const char *name;
	int64_t count, nanoseconds;
	struct call *next;
};

enum { ALL_MEMBERS = -2 }; /* the peer of a collective */

/* A bin holds one call's messages to one peer whose sizes lie within a factor of two. */
struct bin {
	const struct call *call;
	const struct group *group;
	int peer, magnitude;
	int64_t count, bytes;
};

static struct call *calls;
static struct bin *bins; /* open addressing, at most half full */
static size_t bin_slots, bins_used;
static int64_t rounds;
static int round_open, threads;

static void tally_call(struct call *call, int64_t nanoseconds) {
	if (!call->count++) {
		call->next = calls;
		calls = call;
	}
	call->nanoseconds += nanoseconds;
}

static struct bin *slot_for(const struct bin *key) {
	uint64_t mixed = (uintptr_t)key->call + ((uint64_t)key->peer << 32) + ((uint64_t)key->group->id << 20) + key->magnitude;
	for (size_t i = mixed * 0x9e3779b97f4a7c15u >> 36;; i++) {
		struct bin *b = &bins[i & (bin_slots - 1)];
		if (!b->call || (b->call == key->call && b->group == key->group && b->peer == key->peer && b->magnitude == key->magnitude))
			return b;
	}
}

static void grow_bins(void) {
	struct bin *old = bins;
	size_t old_slots = bin_slots;
	bin_slots = old_slots ? 2 * old_slots : 256;
	bins = zeroed(bin_slots, sizeof *bins);
	for (size_t i = 0; i < old_slots; i++)
		if (old[i].call) *slot_for(&old[i]) = old[i];
	free(old);
}

static void tally(const struct call *call, const struct group *group, int peer, int64_t bytes) {
	struct bin key = {call, group, peer, bytes > 0 ? 64 - __builtin_clzll(bytes) : 0, 0, 0};
	if (2 * bins_used >= bin_slots) grow_bins();
	struct bin *b = slot_for(&key);
	if (!b->call) {
		*b = key;
		bins_used++;
	}
	b->count++;
	b->bytes += bytes;
}

/* With no elements, the type need not be valid. */
static int64_t bytes_of(int64_t count, MPI_Datatype type) {
	MPI_Count size = 0;
	if (count > 0) REAL(Type_size_x)(type, &size);
	return count * size;
}

static void tally_message(const struct call *call, const struct group *group, int to, int64_t bytes) {
	if (to < 0 || to >= group->size) return; /* MPI_PROC_NULL */
	rounds += !round_open;
	round_open = 1;
	tally(call, group, group->members[to], bytes);
}

/* Persistent sends, remembered from their making so that each start can be counted. */
struct persistent {
	MPI_Request request;
	const struct call *call;
	const struct group *group;
	int to;
	int64_t bytes;
	struct persistent *next;
};

static struct persistent *persistents[1024];

static struct persistent **link_to(MPI_Request request) {
	struct persistent **link = &persistents[(uint64_t)(uintptr_t)request * 0x9e3779b97f4a7c15u >> 54];
	while (*link && (*link)->request != request) link = &(*link)->next;
	return link;
}

static void remember_request(MPI_Request request, const struct call *call, const struct group *group, int to, int64_t bytes) {
	struct persistent **link = link_to(request);
	if (!*link) *link = zeroed(1, sizeof **link);
	**link = (struct persistent){request, call, group, to, bytes, (*link)->next};
}

static void forget_request(MPI_Request request) {
	struct persistent **link = link_to(request), *found = *link;
	if (!found) return;
	*link = found->next;
	free(found);
}

static void tally_starts(int count, const MPI_Request *requests) {
	for (int i = 0; i < count; i++) {
		const struct persistent *p = *link_to(requests[i]);
		if (p) tally_message(p->call, p->group, p->to, p->bytes);
	}
}
