// What a request does, and when it ends.
#include "adapter.h"

#include <time.h>

static uint64_t virtual_time = 1;
static double wire_free; // when this process's port has sent all that it was given

uint64_t now(void) {
	if (settings.virtual_ns)
		return virtual_time;
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000ull + t.tv_nsec;
}

// spend moves the virtual clock.
void spend(uint64_t ns) { virtual_time += ns; }

static double later(double a, double b) { return a > b ? a : b; }

// cross books the wire for a request, and returns when its last byte reaches the peer.
static uint64_t cross(struct queue_pair *qp, struct request *r) {
	if (!settings.gbit)
		return 0;
	double bits = 8.0 * r->local.length, ready = now() + settings.fetch_ns;
	uint64_t *earlier_read = NULL;
	if (r->wr.opcode == IBV_WR_RDMA_READ) {
		if (!qp->reads_allowed)
			die("a read was posted to a queue pair that allows none");
		earlier_read = &qp->read_ends[qp->reads++ % qp->reads_allowed];
		ready = later(ready, *earlier_read);
	}
	wire_free = later(wire_free, ready) + later(bits / settings.gbit, settings.request_ns);
	double sent = wire_free;
	if (settings.queue_pair_gbit) {
		qp->wire_free = later(qp->wire_free, ready) + bits / settings.queue_pair_gbit;
		sent = later(sent, qp->wire_free);
	}
	r->ends = sent + 2 * settings.hop_ns;
	if (earlier_read)
		*earlier_read = r->ends;
	return sent + settings.hop_ns;
}

// copy moves the last byte last. To keep up with a fast wire, it skips a long transfer whose ends are in place.
static void copy(char *to, const char *from, size_t length) {
	enum { END = 64, LONG = 4096 };
	if (settings.gbit && length >= LONG && memcmp(to, from, END) == 0 &&
	    memcmp(to + length - END, from + length - END, END) == 0)
		return;
	memcpy(to, from, length - 1);
	atomic_thread_fence(memory_order_release);
	to[length - 1] = from[length - 1];
}

static enum ibv_wc_status transfer(struct queue_pair *qp, struct request *r) {
	uint64_t address = r->wr.wr.rdma.remote_addr;
	uint32_t key = r->wr.wr.rdma.rkey, length = r->local.length;
	bool reads = r->wr.opcode == IBV_WR_RDMA_READ;
	if (length == 0)
		return IBV_WC_SUCCESS;
	if (!covers(key, address, length, reads ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE))
		return IBV_WC_REM_ACCESS_ERR;
	char *near = (char *)r->local.addr, *far = reach(key, address);
	copy(reads ? near : far, reads ? far : near, length);
	if (r->wr.opcode != IBV_WR_RDMA_WRITE_WITH_IMM) {
		qp->first_post = qp->bytes ? qp->first_post : now();
		qp->last_end = r->ends;
		qp->bytes += length;
	}
	return IBV_WC_SUCCESS;
}

static enum ibv_wc_status operate(struct request *r) {
	uint64_t address = r->wr.wr.atomic.remote_addr, old = r->wr.wr.atomic.compare_add;
	if (address % 8 != 0 || r->local.length != 8)
		return IBV_WC_REM_INV_REQ_ERR;
	if (!covers(r->wr.wr.atomic.rkey, address, 8, IBV_ACCESS_REMOTE_ATOMIC))
		return IBV_WC_REM_ACCESS_ERR;
	_Atomic uint64_t *word = (_Atomic uint64_t *)reach(r->wr.wr.atomic.rkey, address);
	if (r->wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		old = atomic_fetch_add(word, old);
	else
		atomic_compare_exchange_strong(word, &old, r->wr.wr.atomic.swap);
	memcpy((void *)r->local.addr, &old, 8);
	return IBV_WC_SUCCESS;
}

// announce uses up one of the peer's receives.
static enum ibv_wc_status announce(struct inbox *peer, struct request *r, uint64_t at) {
	unsigned arrived = peer->arrived;
	if (arrived == peer->posted)
		return IBV_WC_RNR_RETRY_EXC_ERR;
	struct arrival *a = &peer->ring[arrived % DEPTH];
	a->at = settings.virtual_ns ? 0 : at; // each process has a virtual clock of its own
	a->opcode = r->wr.opcode;
	a->immediate = r->wr.imm_data;
	a->length = r->local.length;
	if (a->opcode != IBV_WR_RDMA_WRITE_WITH_IMM) {
		if (a->length > SEND_BYTES)
			die("a SEND may have %d bytes here, not %u", SEND_BYTES, a->length);
		memcpy(a->bytes, (void *)r->local.addr, a->length);
	}
	peer->arrived = arrived + 1;
	return IBV_WC_SUCCESS;
}

// answers reports whether packets reach the peer. Asking whether its process lives takes a system call.
static bool answers(struct queue_pair *qp) {
	enum { TRUSTED_NS = 1000000 };
	struct inbox *peer = &network->inboxes[qp->peer];
	if (settings.dropped || peer->dropped || !peer->open)
		return false;
	if (now() < qp->peer_seen + TRUSTED_NS)
		return true;
	qp->peer_seen = now();
	return is_alive(qp->peer);
}

static enum ibv_wc_status carry_out(struct queue_pair *qp, struct request *r) {
	if (qp->failed || raise_event(&qp->public))
		return IBV_WC_WR_FLUSH_ERR;
	if (!answers(qp)) {
		r->ends = now() + qp->retry_ns;
		return IBV_WC_RETRY_EXC_ERR;
	}
	uint64_t arrives = cross(qp, r);
	struct inbox *peer = &network->inboxes[qp->peer];
	switch (r->wr.opcode) {
	case IBV_WR_SEND:
	case IBV_WR_SEND_WITH_IMM:
		return announce(peer, r, arrives);
	case IBV_WR_RDMA_WRITE_WITH_IMM: {
		enum ibv_wc_status status = transfer(qp, r);
		return status == IBV_WC_SUCCESS ? announce(peer, r, arrives) : status;
	}
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		return operate(r);
	default:
		return transfer(qp, r);
	}
}

// execute carries out the requests that have been posted.
void execute(struct queue_pair *qp) {
	for (; qp->executed != qp->posted; qp->executed++) {
		struct request *r = &qp->requests[qp->executed % DEPTH];
		if (r->status == IBV_WC_SUCCESS)
			r->status = carry_out(qp, r);
		qp->failed |= r->status != IBV_WC_SUCCESS;
	}
}
