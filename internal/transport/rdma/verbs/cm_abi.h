// The part of librdmacm's ABI that this package uses. cma_x stands for rdma_x, and CMA_X for RDMA_X.
// It is written like abi.h, and a test holds it against <rdma/rdma_cma.h>.
#pragma once
#include "abi.h"

#include <sys/socket.h>

enum {
	CMA_PS_TCP = 0x0106,
	CMA_OPTION_ID = 0,
	CMA_OPTION_ID_TOS = 0,

	CMA_CM_EVENT_ADDR_RESOLVED = 0,
	CMA_CM_EVENT_ADDR_ERROR = 1,
	CMA_CM_EVENT_ROUTE_RESOLVED = 2,
	CMA_CM_EVENT_ROUTE_ERROR = 3,
	CMA_CM_EVENT_CONNECT_REQUEST = 4,
	CMA_CM_EVENT_CONNECT_RESPONSE = 5,
	CMA_CM_EVENT_CONNECT_ERROR = 6,
	CMA_CM_EVENT_UNREACHABLE = 7,
	CMA_CM_EVENT_REJECTED = 8,
	CMA_CM_EVENT_ESTABLISHED = 9,
	CMA_CM_EVENT_DISCONNECTED = 10,
	CMA_CM_EVENT_DEVICE_REMOVAL = 11,
};

struct cma_event_channel { // head
	int fd;
};

struct cma_cm_id { // head
	struct abi_context *verbs;
	uintptr_t _owners[3];
	uint64_t _route[39];
	int ps;
	uint8_t port_num;
};

struct cma_conn_param {
	const void *private_data;
	uint8_t private_data_len;
	uint8_t responder_resources;
	uint8_t initiator_depth;
	uint8_t flow_control;
	uint8_t retry_count;
	uint8_t rnr_retry_count;
	uint8_t srq;
	uint32_t qp_num;
};

struct cma_cm_event { // head
	struct cma_cm_id *id;
	struct cma_cm_id *listen_id;
	int event;
	int status;
	struct cma_conn_param conn; // param.conn
};

// CMA_FUNCTIONS lists what the library must export: result, name, parameters, arguments.
#define CMA_FUNCTIONS(F) \
	F(struct cma_event_channel *, create_event_channel, (void), ()) \
	F(void, destroy_event_channel, (struct cma_event_channel *channel), (channel)) \
	F(int, get_cm_event, (struct cma_event_channel *channel, struct cma_cm_event **event), (channel, event)) \
	F(int, ack_cm_event, (struct cma_cm_event *event), (event)) \
	F(int, create_id, (struct cma_event_channel *channel, struct cma_cm_id **id, void *user, unsigned space), (channel, id, user, space)) \
	F(int, destroy_id, (struct cma_cm_id *id), (id)) \
	F(int, set_option, (struct cma_cm_id *id, int level, int option, void *value, size_t length), (id, level, option, value, length)) \
	F(int, bind_addr, (struct cma_cm_id *id, struct sockaddr *address), (id, address)) \
	F(uint16_t, get_src_port, (struct cma_cm_id *id), (id)) \
	F(int, listen, (struct cma_cm_id *id, int backlog), (id, backlog)) \
	F(int, resolve_addr, (struct cma_cm_id *id, struct sockaddr *from, struct sockaddr *to, int ms), (id, from, to, ms)) \
	F(int, resolve_route, (struct cma_cm_id *id, int ms), (id, ms)) \
	F(int, init_qp_attr, (struct cma_cm_id *id, struct abi_qp_attr *attr, int *mask), (id, attr, mask)) \
	F(int, connect, (struct cma_cm_id *id, struct cma_conn_param *terms), (id, terms)) \
	F(int, establish, (struct cma_cm_id *id), (id)) \
	F(int, accept, (struct cma_cm_id *id, struct cma_conn_param *terms), (id, terms)) \
	F(int, reject, (struct cma_cm_id *id, const void *reason, uint8_t length), (id, reason, length))
