// A stand-in for libibverbs that does as little as it can, so that what remains is mpibench's own cost.
// Queue pairs of one thread complete each other's requests at once. Only a SEND's bytes are copied.
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>

#undef ibv_query_port
#undef ibv_reg_mr

enum { RING = 1024, QUEUE_PAIRS = 16 };

struct cq {
	struct ibv_cq public;
	unsigned head, tail;
	struct ibv_wc ring[RING];
};

struct qp {
	struct ibv_qp public;
	struct qp *peer;
	unsigned head, tail;
	struct receive { uint64_t id, address; } ring[RING];
};

static struct qp queue_pairs[QUEUE_PAIRS];
static unsigned queue_pairs_made;

static void complete(struct qp *qp, uint64_t id, uint32_t length, __be32 immediate) {
	struct cq *cq = (struct cq *)qp->public.send_cq;
	struct ibv_wc *wc = &cq->ring[cq->tail++ % RING];
	wc->wr_id = id, wc->byte_len = length, wc->imm_data = immediate;
}

static int post_send(struct ibv_qp *public, struct ibv_send_wr *wr, struct ibv_send_wr **refused) {
	struct qp *qp = (struct qp *)public, *peer = qp->peer;
	for (; wr; wr = wr->next) {
		uint32_t length = wr->num_sge ? wr->sg_list->length : 0;
		if (wr->opcode == IBV_WR_SEND_WITH_IMM || wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM) {
			if (peer->head == peer->tail)
				return ENOBUFS;
			struct receive receive = peer->ring[peer->head++ % RING];
			if (wr->opcode == IBV_WR_SEND_WITH_IMM)
				memcpy((void *)receive.address, (void *)wr->sg_list->addr, length);
			complete(peer, receive.id, length, wr->imm_data);
		}
		if (wr->send_flags & IBV_SEND_SIGNALED)
			complete(qp, wr->wr_id, 0, 0);
	}
	return 0;
}

static int post_recv(struct ibv_qp *public, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused) {
	struct qp *qp = (struct qp *)public;
	for (; wr; wr = wr->next)
		qp->ring[qp->tail++ % RING] = (struct receive){wr->wr_id, wr->sg_list->addr};
	return 0;
}

static int poll_cq(struct ibv_cq *public, int room, struct ibv_wc *out) {
	struct cq *cq = (struct cq *)public;
	int n = 0;
	for (; n < room && cq->head != cq->tail; n++) {
		struct ibv_wc *wc = &cq->ring[cq->head++ % RING];
		out[n].wr_id = wc->wr_id, out[n].byte_len = wc->byte_len, out[n].imm_data = wc->imm_data;
		out[n].status = IBV_WC_SUCCESS;
	}
	return n;
}

static struct ibv_device device = {.name = "null0", .transport_type = IBV_TRANSPORT_IB}, *devices[] = {&device, NULL};
static struct ibv_context context = {.ops = {.post_send = post_send, .post_recv = post_recv, .poll_cq = poll_cq}};
static struct ibv_pd domain;
static struct ibv_mr region;

struct ibv_device **ibv_get_device_list(int *count) { return *count = 1, devices; }
struct ibv_context *ibv_open_device(struct ibv_device *d) { return &context; }
struct ibv_pd *ibv_alloc_pd(struct ibv_context *c) { return &domain; }
struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *start, size_t length, int access) { return &region; }

int ibv_query_device(struct ibv_context *c, struct ibv_device_attr *attr) {
	attr->max_cqe = RING;
	return 0;
}

int ibv_query_port(struct ibv_context *c, uint8_t port, struct _compat_ibv_port_attr *compat) {
	*(struct ibv_port_attr *)compat = (struct ibv_port_attr){.state = IBV_PORT_ACTIVE, .active_mtu = IBV_MTU_4096, .max_msg_sz = 1 << 30};
	return 0;
}

int ibv_query_gid(struct ibv_context *c, uint8_t port, int index, union ibv_gid *gid) {
	*gid = (union ibv_gid){.raw = {0xfe, 0x80}};
	return 0;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *c, int size, void *user, struct ibv_comp_channel *channel, int vector) {
	struct ibv_cq *cq = calloc(1, sizeof(struct cq));
	if (cq)
		cq->context = c;
	return cq;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr) {
	if (queue_pairs_made == QUEUE_PAIRS)
		return NULL;
	struct ibv_qp *qp = &queue_pairs[queue_pairs_made].public;
	*qp = (struct ibv_qp){.context = &context, .send_cq = attr->send_cq, .qp_num = queue_pairs_made++};
	return qp;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask) {
	if (mask & IBV_QP_DEST_QPN)
		((struct qp *)qp)->peer = &queue_pairs[attr->dest_qp_num];
	return 0;
}

int ibv_destroy_cq(struct ibv_cq *cq) { return free(cq), 0; }
int ibv_destroy_qp(struct ibv_qp *qp) { return 0; }
int ibv_dereg_mr(struct ibv_mr *mr) { return 0; }
int ibv_dealloc_pd(struct ibv_pd *pd) { return 0; }
int ibv_close_device(struct ibv_context *c) { return 0; }
void ibv_free_device_list(struct ibv_device **list) {}

// Nothing here sleeps.
struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *c) { return NULL; }
int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) { return 0; }
int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **user) { return -1; }
void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}
