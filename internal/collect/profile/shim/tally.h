/* What a rank has counted. Memory grows with the kinds of traffic, never with the number of calls. */

/* A call that WAITS ends a round: the messages posted since the last one travelled together. */
enum manner { POSTS, WAITS };

struct call {
	const char *name;
	enum manner manner;
	int number;  /* counts the functions that were called before this one first was */
	int unsized; /* it moved data that no bin holds */
	int64_t count, nanoseconds;
	struct call *next;
};

enum { ALL_MEMBERS = -2 }; /* the peer of a collective */
enum { NO_TAG = -1 };      /* the tag of a message that no receive matches */

/* A transfer is one message, or a rank's part in one collective. */
struct transfer {
	const struct call *call;
	const struct group *group;
	int peer, tag;
	int64_t bytes;
};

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
		call->number = calls ? calls->number + 1 : 0;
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

static void tally_transfer(const struct transfer *t) {
	struct bin key = {t->call, t->group, t->peer, t->bytes > 0 ? 64 - __builtin_clzll(t->bytes) : 0, 0, 0};
	if (2 * bins_used >= bin_slots) grow_bins();
	struct bin *b = slot_for(&key);
	if (!b->call) {
		*b = key;
		bins_used++;
	}
	b->count++;
	b->bytes += t->bytes;
	if (t->peer != ALL_MEMBERS) {
		rounds += !round_open;
		round_open = 1;
	}
}

/* With no elements, the type need not be valid. */
static int64_t bytes_of(int64_t count, MPI_Datatype type) {
	MPI_Count size = 0;
	if (count > 0) REAL(Type_size_x)(type, &size);
	return count * size;
}
