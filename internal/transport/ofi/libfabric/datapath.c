//go:build linux && cgo

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "endpoint.h"

static inline int try_lock(struct ofi_endpoint *e) { return !__atomic_exchange_n(&e->busy, 1, __ATOMIC_ACQUIRE); }

static inline void lock(struct ofi_endpoint *e) {
	while (!try_lock(e))
		sched_yield(); // the progress thread shares this CPU
	__atomic_store_n(&e->calls, e->calls + 1, __ATOMIC_RELAXED);
}

static inline int unlock(struct ofi_endpoint *e, int result) {
	__atomic_store_n(&e->busy, 0, __ATOMIC_RELEASE);
	return result;
}

int ofi_inject(struct ofi_endpoint *e) {
	lock(e);
	return unlock(e, e->ep->tagged->inject(e->ep, (void *)e->buffer, e->length, e->address, e->tag));
}

int ofi_send(struct ofi_endpoint *e) {
	lock(e);
	return unlock(e, e->ep->tagged->send(
		e->ep, (void *)e->buffer, e->length, e->descriptor, e->address, e->tag, (void *)e->context));
}

int ofi_receive(struct ofi_endpoint *e) {
	lock(e);
	return unlock(e, e->ep->tagged->recv(
		e->ep, (void *)e->buffer, e->length, e->descriptor, ABI_FI_ADDR_UNSPEC, e->tag, 0, (void *)e->context));
}

int ofi_poll(struct ofi_endpoint *e) {
	lock(e);
	return unlock(e, e->cq->ops->read(e->cq, e->completions, OFI_BATCH));
}

int ofi_try_wait(struct ofi_endpoint *e) {
	struct abi_fid *queue = &e->cq->fid;
	lock(e);
	return unlock(e, e->fabric->ops->trywait(e->fabric, &queue, 1));
}

int ofi_read_error(struct ofi_endpoint *e, uintptr_t *context, char *detail, size_t room) {
	struct abi_fi_cq_err_entry entry = {0};
	char scratch[256] = "";
	lock(e);
	int read = e->cq->ops->readerr(e->cq, &entry, 0);
	if (read <= 0)
		return unlock(e, read < 0 ? read : -EIO);
	*context = (uintptr_t)entry.op_context;
	if (entry.prov_errno) {
		const char *text = e->cq->ops->strerror(e->cq, entry.prov_errno, entry.err_data, scratch, sizeof scratch);
		snprintf(detail, room, "%s", text ? text : "");
	}
	return unlock(e, entry.err > 0 ? -entry.err : entry.err);
}

// keep_progress serves the provider whenever its owner has made no call for a while. With manual progress, a rank
// that has finished may still hold what a peer waits for: a queued message, or an acknowledgement to repeat.
static void *keep_progress(void *endpoint) {
	const struct timespec period = {.tv_nsec = 10 * 1000 * 1000};
	struct ofi_endpoint *e = endpoint;
	for (unsigned before = 0; __atomic_load_n(&e->progress_runs, __ATOMIC_SEQ_CST); nanosleep(&period, NULL)) {
		unsigned calls = __atomic_load_n(&e->calls, __ATOMIC_RELAXED);
		struct abi_fi_cq_tagged_entry none;
		if (calls == before && try_lock(e))
			unlock(e, e->cq->ops->read(e->cq, &none, 0)); // reading no entries only makes progress
		before = calls;
	}
	return NULL;
}

int ofi_start_progress(struct ofi_endpoint *e) {
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before); // signals are for Go's threads
	e->progress_runs = 1;
	int failure = pthread_create(&e->progress, NULL, keep_progress, e);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (failure) {
		e->progress_runs = 0;
		e->failed_call = "pthread_create";
	}
	return -failure;
}
