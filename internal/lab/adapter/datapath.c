// Posting and polling.
#include "adapter.h"

#include <sys/timerfd.h>

enum { NAP_US = 50 };

static pthread_cond_t doorbell = PTHREAD_COND_INITIALIZER;

// read_late is the thread of a driver that reads buffers some time after they were posted.
static void *read_late(void *unused) {
	pthread_mutex_lock(&lock);
	for (;;) {
		for (struct queue_pair *qp = queue_pairs; qp; qp = qp->next)
			execute(qp);
		pthread_cond_wait(&doorbell, &lock);
		pthread_mutex_unlock(&lock);
		usleep(NAP_US);
		pthread_mutex_lock(&lock);
	}
	return NULL;
}

static void ring_doorbell(struct queue_pair *qp) {
	static pthread_t reader;
	if (!settings.reads_late)
		execute(qp);
	else if (reader)
		pthread_cond_signal(&doorbell);
	else
		pthread_create(&reader, NULL, read_late, NULL);
}

static int enqueue(struct queue_pair *qp, const struct ibv_send_wr *wr) {
	struct request r = {.wr = *wr, .local = wr->num_sge ? *wr->sg_list : (struct ibv_sge){0}};
	bool is_inline = wr->send_flags & IBV_SEND_INLINE && !settings.reads_late;
	if (qp->posted - qp->freed == qp->cap.max_send_wr)
		return ENOMEM;
	if (qp->public.state != IBV_QPS_RTS || (is_inline && r.local.length > qp->cap.max_inline_data))
		return EINVAL;
	if (settings.max_message && r.local.length > settings.max_message)
		r.status = IBV_WC_LOC_LEN_ERR;
	if (r.local.length && !is_inline && !covers(r.local.lkey, r.local.addr, r.local.length, IBV_ACCESS_LOCAL_WRITE))
		r.status = IBV_WC_LOC_PROT_ERR;
	qp->requests[qp->posted++ % DEPTH] = r;
	spend(settings.virtual_ns);
	return 0;
}

static int post_send(struct ibv_qp *public, struct ibv_send_wr *wr, struct ibv_send_wr **refused) {
	struct queue_pair *qp = (struct queue_pair *)public;
	int error = 0;
	pthread_mutex_lock(&lock);
	for (; wr && !error; wr = wr->next) {
		*refused = wr;
		error = enqueue(qp, wr);
	}
	ring_doorbell(qp);
	pthread_mutex_unlock(&lock);
	return error;
}

static int post_recv(struct ibv_qp *public, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused) {
	struct queue_pair *qp = (struct queue_pair *)public;
	struct inbox *inbox = &network->inboxes[public->qp_num];
	for (; wr; wr = wr->next) {
		unsigned posted = inbox->posted;
		*refused = wr;
		if (posted - qp->receives_reaped == qp->cap.max_recv_wr)
			return ENOMEM;
		qp->receives[posted % DEPTH].id = wr->wr_id;
		qp->receives[posted % DEPTH].local = *wr->sg_list;
		inbox->posted = posted + 1;
	}
	return 0;
}

static int reap_sends(struct queue_pair *qp, uint64_t time, int room, struct ibv_wc *out) {
	int n = 0;
	while (n < room && qp->reaped != qp->executed && qp->requests[qp->reaped % DEPTH].ends <= time) {
		struct request *r = &qp->requests[qp->reaped++ % DEPTH];
		if (r->wr.send_flags & IBV_SEND_SIGNALED || r->status != IBV_WC_SUCCESS) {
			out[n++] = (struct ibv_wc){.wr_id = r->wr.wr_id, .status = r->status, .qp_num = qp->public.qp_num};
			qp->freed = qp->reaped;
		}
	}
	return n;
}

static int reap_receives(struct queue_pair *qp, uint64_t time, int room, struct ibv_wc *out) {
	struct inbox *inbox = &network->inboxes[qp->public.qp_num];
	int n = 0;
	while (n < room && qp->receives_reaped != inbox->arrived && inbox->ring[qp->receives_reaped % DEPTH].at <= time) {
		unsigned i = qp->receives_reaped++ % DEPTH;
		const struct arrival *a = &inbox->ring[i];
		struct ibv_wc *wc = &out[n++];
		*wc = (struct ibv_wc){
			.wr_id = qp->receives[i].id, .opcode = IBV_WC_RECV, .byte_len = a->length, .imm_data = a->immediate,
		};
		if (a->opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
			continue;
		if (a->length > qp->receives[i].local.length)
			wc->status = IBV_WC_LOC_LEN_ERR;
		else
			memcpy((void *)qp->receives[i].local.addr, a->bytes, a->length);
	}
	return n;
}

// await_next moves the virtual clock to the end of the next request, and reports whether there is one.
static bool await_next(struct ibv_cq *cq) {
	uint64_t next = UINT64_MAX;
	for (struct queue_pair *qp = queue_pairs; qp; qp = qp->next) {
		uint64_t ends = qp->requests[qp->reaped % DEPTH].ends;
		if (qp->public.send_cq == cq && qp->reaped != qp->executed && ends < next)
			next = ends;
	}
	if (next != UINT64_MAX)
		spend(next - now());
	return next != UINT64_MAX;
}

// An empty poll naps, so that tests do not need a CPU for each rank.
static int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *out) {
	int n = 0;
	pthread_mutex_lock(&lock);
	uint64_t time = now();
	for (struct queue_pair *qp = queue_pairs; qp; qp = qp->next) {
		if (qp->public.send_cq == cq)
			n += reap_sends(qp, time, room - n, out + n);
		if (qp->public.recv_cq == cq)
			n += reap_receives(qp, time, room - n, out + n);
	}
	bool idle = n == 0 && !(settings.virtual_ns && await_next(cq));
	pthread_mutex_unlock(&lock);
	if (idle)
		usleep(NAP_US);
	return n;
}

static int notify(struct ibv_cq *cq, int solicited_only) {
	return timerfd_settime(cq->channel->fd, 0, &(struct itimerspec){.it_value.tv_nsec = NAP_US * 1000}, NULL);
}

const struct ibv_context_ops datapath = {
	.post_send = post_send, .post_recv = post_recv, .poll_cq = poll_cq, .req_notify_cq = notify,
};
