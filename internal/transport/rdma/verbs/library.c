//go:build linux && cgo

#include "library.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <string.h>

#define DEFINE(result, name, parameters, arguments) \
	static result(*name) parameters; \
	result verbs_##name parameters { return name arguments; }
ABI_FUNCTIONS(DEFINE)

// A library may lack these.
static struct abi_mr *(*reg_mr_iova2)(struct abi_pd *, void *, size_t, uint64_t, unsigned);
static int (*get_async_event)(struct abi_context *, struct abi_async_event *);
static void (*ack_async_event)(struct abi_async_event *);
static int (*query_qp_data_in_order)(struct abi_qp *, int opcode, uint32_t flags);

const char *verbs_load(void) {
	// Only a development package has the name without a version.
	void *library = dlopen("libibverbs.so.1", RTLD_NOW);
	if (!library)
		return strdup(dlerror());
#define FIND(result, name, parameters, arguments) \
	if (!(name = dlsym(library, "ibv_" #name))) \
		return "libibverbs.so.1 lacks ibv_" #name;
	ABI_FUNCTIONS(FIND)
	reg_mr_iova2 = dlsym(library, "ibv_reg_mr_iova2");
	get_async_event = dlsym(library, "ibv_get_async_event");
	ack_async_event = dlsym(library, "ibv_ack_async_event");
	query_qp_data_in_order = dlsym(library, "ibv_query_qp_data_in_order");
	return NULL;
}

struct abi_mr *verbs_reg_mr_optional(struct abi_pd *pd, void *start, size_t length, unsigned access) {
	if (reg_mr_iova2)
		return reg_mr_iova2(pd, start, length, (uintptr_t)start, access);
	errno = ENOSYS;
	return NULL;
}

struct abi_async_event verbs_take_async_event(struct abi_context *c) {
	struct abi_async_event event, none = {.event_type = -1};
	struct pollfd events = {.fd = c->async_fd, .events = POLLIN};
	if (!get_async_event || !ack_async_event || poll(&events, 1, 0) != 1 || get_async_event(c, &event) != 0)
		return none;
	ack_async_event(&event);
	return event;
}

int verbs_writes_in_order(struct abi_qp *qp) {
	return query_qp_data_in_order && query_qp_data_in_order(qp, ABI_WR_RDMA_WRITE, 0) == 1;
}
