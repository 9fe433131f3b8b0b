// The calls that are made for each message. Each takes one pointer to Go's memory, which it uses only
// until it returns. That memory holds no pointer that Go knows of.
#pragma once
#include "abi.h"

// The first request of a list names the queue pair, and counts the list.
struct send { uintptr_t qp; int count; struct abi_sge sge; struct abi_send_wr wr; };
struct receive { uintptr_t qp; int count; struct abi_sge sge; struct abi_recv_wr wr; };

enum { BATCH = 32 };
struct batch { uintptr_t cq; struct abi_wc completions[BATCH]; };

int verbs_post_sends(struct send *list);
// verbs_post_lone takes one request, whose next is null.
int verbs_post_lone(struct send *lone);
int verbs_post_receives(struct receive *list);
int verbs_poll(struct batch *batch);
