//go:build linux && cgo

#include "datapath.h"

#define CHAIN(list) \
	for (int i = 0; i < list->count; i++) { \
		list[i].wr.sg_list = (uintptr_t)&list[i].sge; \
		list[i].wr.next = i + 1 < list->count ? (uintptr_t)&list[i + 1].wr : 0; \
	}

int verbs_post_sends(struct send *list) {
	struct abi_qp *qp = (struct abi_qp *)list->qp;
	struct abi_send_wr *refused;
	CHAIN(list)
	return qp->context->post_send(qp, &list->wr, &refused);
}

int verbs_post_lone(struct send *lone) {
	struct abi_qp *qp = (struct abi_qp *)lone->qp;
	struct abi_send_wr *refused;
	return qp->context->post_send(qp, &lone->wr, &refused);
}

int verbs_post_receives(struct receive *list) {
	struct abi_qp *qp = (struct abi_qp *)list->qp;
	struct abi_recv_wr *refused;
	CHAIN(list)
	return qp->context->post_recv(qp, &list->wr, &refused);
}

int verbs_poll(struct batch *batch) {
	struct abi_cq *cq = (struct abi_cq *)batch->cq;
	return cq->context->poll_cq(cq, BATCH, batch->completions);
}
