// Making, connecting and destroying queues.
#include "adapter.h"

struct queue_pair *queue_pairs;

struct ibv_cq *ibv_create_cq(struct ibv_context *c, int size, void *user, struct ibv_comp_channel *channel, int vector) {
	struct ibv_cq *cq = malloc(sizeof *cq);
	*cq = (struct ibv_cq){.context = c, .channel = channel, .cqe = size};
	return cq;
}

int ibv_destroy_cq(struct ibv_cq *cq) {
	free(cq);
	return 0;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr) {
	struct ibv_qp_cap *cap = &attr->cap;
	bool too_deep = cap->max_send_wr > DEPTH || cap->max_recv_wr > DEPTH;
	if (settings.no_rc || too_deep || cap->max_inline_data > settings.inline_refused) {
		errno = settings.no_rc ? EOPNOTSUPP : EINVAL;
		return NULL;
	}
	if (cap->max_inline_data > settings.inline_granted)
		cap->max_inline_data = settings.inline_granted;
	unsigned number = ++network->queue_pairs_made;
	if (number >= QUEUE_PAIRS)
		die("too many queue pairs");
	mark_alive(number);
	network->inboxes[number].open = true;
	network->inboxes[number].dropped = settings.dropped;

	struct queue_pair *qp = calloc(1, sizeof *qp);
	qp->cap = *cap;
	qp->public = (struct ibv_qp){
		.context = pd->context, .pd = pd, .send_cq = attr->send_cq, .recv_cq = attr->recv_cq,
		.qp_num = number, .qp_type = attr->qp_type,
	};
	pthread_mutex_lock(&lock);
	qp->next = queue_pairs;
	queue_pairs = qp;
	pthread_mutex_unlock(&lock);
	return &qp->public;
}

int ibv_modify_qp(struct ibv_qp *public, struct ibv_qp_attr *attr, int mask) {
	struct queue_pair *qp = (struct queue_pair *)public;
	const struct ibv_ah_attr *route = &attr->ah_attr;
	if (attr->qp_state != public->state + 1)
		return EINVAL;
	switch (attr->qp_state) {
	case IBV_QPS_INIT:
		note("init pkey_index=%d inline=%u", attr->pkey_index, qp->cap.max_inline_data);
		break;
	case IBV_QPS_RTR:
		if (attr->max_dest_rd_atomic > READS || 128 << attr->path_mtu > settings.mtu)
			return EINVAL;
		if (settings.ethernet && !route->is_global)
			return EINVAL;
		qp->peer = attr->dest_qp_num;
		note("connect mtu=%d service_level=%d traffic_class=%d flow_label=%u", 128 << attr->path_mtu, route->sl,
		     route->grh.traffic_class, route->grh.flow_label);
		break;
	default:
		if (attr->max_rd_atomic > READS)
			return EINVAL;
		qp->reads_allowed = attr->max_rd_atomic;
		qp->retry_ns = (attr->retry_cnt + 1) * (4096ull << attr->timeout);
	}
	public->state = attr->qp_state;
	return 0;
}

int ibv_query_qp(struct ibv_qp *public, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *initial) {
	attr->cap = initial->cap = ((struct queue_pair *)public)->cap;
	return 0;
}

int ibv_destroy_qp(struct ibv_qp *public) {
	struct queue_pair *qp = (struct queue_pair *)public;
	pthread_mutex_lock(&lock);
	struct queue_pair **place = &queue_pairs;
	while (*place != qp)
		place = &(*place)->next;
	*place = qp->next;
	network->inboxes[public->qp_num].open = false;
	pthread_mutex_unlock(&lock);
	if (qp->bytes)
		note("transferred bytes=%lu ns=%lu", qp->bytes, qp->last_end - qp->first_post);
	free(qp);
	return 0;
}
