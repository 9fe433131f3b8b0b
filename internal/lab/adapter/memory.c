// Registered memory, which peers reach through files.
#include "adapter.h"

static bool mine[REGIONS];
static char *mapped[REGIONS]; // by file
static uint64_t registered;

static uint64_t first_page(const struct region *r) { return r->address & -(uint64_t)getpagesize(); }

static size_t whole_pages(const struct region *r) {
	return ((r->address + r->length + getpagesize() - 1) & -(uint64_t)getpagesize()) - first_page(r);
}

// twin finds the file of another live registration of the same memory, or returns 0.
static unsigned twin(const struct region *r) {
	for (unsigned key = 1; key < REGIONS; key++) {
		const struct region *other = &network->regions[key];
		if (mine[key] && other->address == r->address && other->length == r->length)
			return other->file;
	}
	return 0;
}

static struct ibv_mr *add_region(struct ibv_pd *pd, void *start, size_t length, unsigned access) {
	bool relaxed = access & IBV_ACCESS_RELAXED_ORDERING;
	if ((settings.relaxed_only && !relaxed) || (access & IBV_ACCESS_REMOTE_ATOMIC && !settings.atomics)) {
		errno = EINVAL;
		return NULL;
	}
	if (settings.memlock && registered + length > settings.memlock) {
		errno = ENOMEM;
		return NULL;
	}
	unsigned key = ++network->regions_made;
	if (key >= REGIONS)
		die("too many regions");
	struct region r = {.address = (uintptr_t)start, .length = length, .access = access};
	r.file = twin(&r);
	if (!r.file) {
		r.file = key;
		map_file(in_folder("memory%u", key), whole_pages(&r), (void *)first_page(&r));
	}
	network->regions[key] = r;
	mine[key] = true;
	registered += length;
	note("register bytes=%zu relaxed=%d", length, relaxed);
	struct ibv_mr *mr = malloc(sizeof *mr);
	*mr = (struct ibv_mr){.context = pd->context, .pd = pd, .addr = start, .length = length, .lkey = key, .rkey = key};
	return mr;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *start, size_t length, uint64_t iova, unsigned access) {
	pthread_mutex_lock(&lock);
	struct ibv_mr *mr = add_region(pd, start, length, access);
	pthread_mutex_unlock(&lock);
	return mr;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *start, size_t length, int access) {
	return ibv_reg_mr_iova2(pd, start, length, (uintptr_t)start, access);
}

int ibv_dereg_mr(struct ibv_mr *mr) {
	pthread_mutex_lock(&lock);
	struct region *r = &network->regions[mr->lkey];
	r->access = 0;
	mine[mr->lkey] = false;
	registered -= r->length;
	if (!twin(r))
		unlink(in_folder("memory%u", r->file));
	pthread_mutex_unlock(&lock);
	free(mr);
	return 0;
}

// covers reports whether a key allows an access to a range.
bool covers(uint32_t key, uint64_t address, uint64_t length, unsigned access) {
	const struct region *r = &network->regions[key % REGIONS];
	return r->access & access && address >= r->address && address + length <= r->address + r->length;
}

// reach returns where this process sees an address of a region.
char *reach(uint32_t key, uint64_t address) {
	const struct region *r = &network->regions[key % REGIONS];
	if (!mapped[r->file])
		mapped[r->file] = map_file(in_folder("memory%u", r->file), whole_pages(r), NULL);
	return mapped[r->file] + (address - first_page(r));
}
