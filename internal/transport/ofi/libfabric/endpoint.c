//go:build linux && cgo

#include "endpoint.h"

#include <errno.h>

#define TRY(name, call) \
	do { \
		int result = call; \
		if (result < 0) { \
			e->failed_call = name; \
			return result; \
		} \
	} while (0)

#define CLOSE(object) (e->object ? e->object->fid.ops->close(&e->object->fid) : 0)

// open_queue prefers a queue with a descriptor if the rank will sleep. Not every provider has one.
static int open_queue(struct ofi_endpoint *e, size_t completions, int sleeps) {
	struct abi_fi_cq_attr plain = {.size = completions, .format = ABI_FI_CQ_FORMAT_TAGGED}, waitable = plain;
	waitable.wait_obj = ABI_FI_WAIT_FD;
	if (sleeps && e->domain->ops->cq_open(e->domain, &waitable, &e->cq, NULL) == 0) {
		if (e->cq->fid.ops->control(&e->cq->fid, ABI_FI_GETWAIT, &e->wait_fd) == 0)
			return 0;
		CLOSE(cq);
	}
	e->cq = NULL;
	e->wait_fd = -1;
	return e->domain->ops->cq_open(e->domain, &plain, &e->cq, NULL);
}

int ofi_open(struct ofi_endpoint *e, struct abi_fi_info *info, size_t peers, size_t completions, int sleeps) {
	struct abi_fi_av_attr addresses = {.type = info->domain_attr->av_type, .count = peers};
	e->mr_mode = info->domain_attr->mr_mode;
	TRY("fi_fabric", ofi_library.fi_fabric(info->fabric_attr, &e->fabric, NULL));
	TRY("fi_domain", e->fabric->ops->domain(e->fabric, info, &e->domain, NULL));
	TRY("fi_av_open", e->domain->ops->av_open(e->domain, &addresses, &e->av, NULL));
	TRY("fi_cq_open", open_queue(e, completions, sleeps));
	TRY("fi_endpoint", e->domain->ops->endpoint(e->domain, info, &e->ep, NULL));
	struct abi_fid *ep = &e->ep->fid;
	TRY("fi_ep_bind", ep->ops->bind(ep, &e->av->fid, 0));
	TRY("fi_ep_bind", ep->ops->bind(ep, &e->cq->fid, ABI_FI_SEND | ABI_FI_RECV));
	TRY("fi_enable", ep->ops->control(ep, ABI_FI_ENABLE, NULL));
	return 0;
}

int ofi_register(struct ofi_endpoint *e, void *memory, size_t length) {
	if (!(e->mr_mode & ABI_FI_MR_LOCAL))
		return 0;
	// A provider that sends large messages by RDMA adds the remote access that it needs.
	const uint64_t access = ABI_FI_SEND | ABI_FI_RECV;
	TRY("fi_mr_reg", e->domain->mr->reg(&e->domain->fid, memory, length, access, 0, 0, 0, &e->mr, NULL));
	struct abi_fid *mr = &e->mr->fid;
	if (e->mr_mode & ABI_FI_MR_ENDPOINT) {
		TRY("fi_mr_bind", mr->ops->bind(mr, &e->ep->fid, 0));
		TRY("fi_mr_enable", mr->ops->control(mr, ABI_FI_ENABLE, NULL));
	}
	e->descriptor = e->mr->mem_desc;
	return 0;
}

int ofi_name(struct ofi_endpoint *e, void *name, size_t *length) {
	TRY("fi_getname", e->ep->cm->getname(&e->ep->fid, name, length));
	return 0;
}

int ofi_insert(struct ofi_endpoint *e, const void *name, uint64_t *address) {
	int inserted = e->av->ops->insert(e->av, name, 1, address, 0, NULL);
	TRY("fi_av_insert", inserted == 0 ? -EADDRNOTAVAIL : inserted);
	return 0;
}

int ofi_close(struct ofi_endpoint *e) {
	if (__atomic_exchange_n(&e->progress_runs, 0, __ATOMIC_SEQ_CST))
		pthread_join(e->progress, NULL);
	// A region that is bound to the endpoint goes before it. Any other may be in use until the endpoint has gone.
	const int bound = e->mr_mode & ABI_FI_MR_ENDPOINT;
	TRY("fi_close", bound ? CLOSE(mr) : 0);
	TRY("fi_close", CLOSE(ep));
	TRY("fi_close", bound ? 0 : CLOSE(mr));
	TRY("fi_close", CLOSE(cq));
	TRY("fi_close", CLOSE(av));
	TRY("fi_close", CLOSE(domain));
	TRY("fi_close", CLOSE(fabric));
	return 0;
}
