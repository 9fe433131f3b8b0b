// The part of libibverbs' ABI that this package uses. abi_x stands for ibv_x, and ABI_X for IBV_X.
//
// A test holds every line against <infiniband/verbs.h>, and reads them thus: a field that starts
// with an underscore only takes up room, and a comment after a field gives its name there.
// A struct marked "head" is allocated by the library, and only its start is declared.
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
	ABI_TRANSPORT_IB = 0,
	ABI_TRANSPORT_IWARP = 1,

	ABI_PORT_DOWN = 1,
	ABI_PORT_INIT = 2,
	ABI_PORT_ARMED = 3,
	ABI_PORT_ACTIVE = 4,
	ABI_LINK_LAYER_ETHERNET = 2,
	ABI_QPF_GRH_REQUIRED = 1,
	ABI_MTU_256 = 1,

	ABI_ACCESS_LOCAL_WRITE = 1 << 0,
	ABI_ACCESS_REMOTE_WRITE = 1 << 1,
	ABI_ACCESS_REMOTE_READ = 1 << 2,
	ABI_ACCESS_REMOTE_ATOMIC = 1 << 3,
	ABI_ACCESS_RELAXED_ORDERING = 1 << 20,

	ABI_QPT_RC = 2,
	ABI_QPS_INIT = 1,
	ABI_QPS_RTR = 2,
	ABI_QPS_RTS = 3,

	ABI_QP_STATE = 1 << 0,
	ABI_QP_ACCESS_FLAGS = 1 << 3,
	ABI_QP_PKEY_INDEX = 1 << 4,
	ABI_QP_PORT = 1 << 5,
	ABI_QP_AV = 1 << 7,
	ABI_QP_PATH_MTU = 1 << 8,
	ABI_QP_TIMEOUT = 1 << 9,
	ABI_QP_RETRY_CNT = 1 << 10,
	ABI_QP_RNR_RETRY = 1 << 11,
	ABI_QP_RQ_PSN = 1 << 12,
	ABI_QP_MAX_QP_RD_ATOMIC = 1 << 13,
	ABI_QP_MIN_RNR_TIMER = 1 << 15,
	ABI_QP_SQ_PSN = 1 << 16,
	ABI_QP_MAX_DEST_RD_ATOMIC = 1 << 17,
	ABI_QP_DEST_QPN = 1 << 20,

	ABI_WR_RDMA_WRITE = 0,
	ABI_WR_RDMA_WRITE_WITH_IMM = 1,
	ABI_WR_SEND = 2,
	ABI_WR_SEND_WITH_IMM = 3,
	ABI_WR_RDMA_READ = 4,
	ABI_WR_ATOMIC_CMP_AND_SWP = 5,
	ABI_WR_ATOMIC_FETCH_AND_ADD = 6,
	ABI_SEND_SIGNALED = 1 << 1,
	ABI_SEND_INLINE = 1 << 3,

	ABI_WC_SUCCESS = 0,
	ABI_WC_LOC_LEN_ERR = 1,
	ABI_WC_LOC_QP_OP_ERR = 2,
	ABI_WC_LOC_PROT_ERR = 4,
	ABI_WC_WR_FLUSH_ERR = 5,
	ABI_WC_BAD_RESP_ERR = 7,
	ABI_WC_LOC_ACCESS_ERR = 8,
	ABI_WC_REM_INV_REQ_ERR = 9,
	ABI_WC_REM_ACCESS_ERR = 10,
	ABI_WC_REM_OP_ERR = 11,
	ABI_WC_RETRY_EXC_ERR = 12,
	ABI_WC_RNR_RETRY_EXC_ERR = 13,
	ABI_WC_REM_ABORT_ERR = 16,
	ABI_WC_FATAL_ERR = 19,
	ABI_WC_RESP_TIMEOUT_ERR = 20,
	ABI_WC_GENERAL_ERR = 21,

	ABI_EVENT_CQ_ERR = 0,
	ABI_EVENT_QP_FATAL = 1,
	ABI_EVENT_QP_REQ_ERR = 2,
	ABI_EVENT_QP_ACCESS_ERR = 3,
	ABI_EVENT_DEVICE_FATAL = 8,
	ABI_EVENT_PORT_ERR = 10,
	ABI_EVENT_LID_CHANGE = 11,
	ABI_EVENT_PKEY_CHANGE = 12,
	ABI_EVENT_SM_CHANGE = 13,
	ABI_EVENT_GID_CHANGE = 18,
};

struct abi_device { // head
	uintptr_t _ops[2];
	int node_type;
	int transport_type;
	char name[64];
};

struct abi_device_attr {
	char fw_ver[64];
	uint64_t _sizes[4];
	uint32_t _versions[3];
	int max_qp;
	int max_qp_wr;
	int _flags_and_sges[3];
	int max_cq;
	int max_cqe;
	int _regions[2];
	int max_qp_rd_atom;
	int _other_reads[2];
	int max_qp_init_rd_atom;
	int max_ee_init_rd_atom;
	int atomic_cap;
	int _unused_limits[14];
	uint16_t max_pkeys;
	uint8_t local_ca_ack_delay;
	uint8_t phys_port_cnt;
};

// The exported ibv_query_port fills an older and shorter struct, which ends with flags.
struct abi_port_attr {
	int state;
	int max_mtu;
	int active_mtu;
	int gid_tbl_len;
	uint32_t port_cap_flags;
	uint32_t max_msg_sz;
	uint32_t _violations[2];
	uint16_t pkey_tbl_len;
	uint16_t lid;
	uint8_t _subnet_and_speed[10];
	uint8_t link_layer;
	uint8_t flags;
	uint8_t _newer[16];
};

struct abi_mr { // head
	uintptr_t _owners_and_range[4];
	uint32_t handle;
	uint32_t lkey;
	uint32_t rkey;
};

struct abi_comp_channel { // head
	uintptr_t context;
	int fd;
};

struct abi_cq { // head
	struct abi_context *context;
};

struct abi_qp { // head
	struct abi_context *context;
	uintptr_t _owners[5];
	uint32_t handle;
	uint32_t qp_num;
};

struct abi_qp_init_attr {
	uintptr_t qp_context;
	struct abi_cq *send_cq;
	struct abi_cq *recv_cq;
	uintptr_t srq;
	uint32_t max_send_wr; // cap.max_send_wr
	uint32_t max_recv_wr; // cap.max_recv_wr
	uint32_t max_send_sge; // cap.max_send_sge
	uint32_t max_recv_sge; // cap.max_recv_sge
	uint32_t max_inline_data; // cap.max_inline_data
	int qp_type;
	int sq_sig_all;
};

struct abi_ah_attr {
	uint8_t dgid[16]; // grh.dgid
	uint32_t flow_label; // grh.flow_label
	uint8_t sgid_index; // grh.sgid_index
	uint8_t hop_limit; // grh.hop_limit
	uint8_t traffic_class; // grh.traffic_class
	uint8_t _end_of_grh;
	uint16_t dlid;
	uint8_t sl;
	uint8_t src_path_bits;
	uint8_t static_rate;
	uint8_t is_global;
	uint8_t port_num;
};

struct abi_qp_attr {
	int qp_state;
	int cur_qp_state;
	int path_mtu;
	int path_mig_state;
	uint32_t qkey;
	uint32_t rq_psn;
	uint32_t sq_psn;
	uint32_t dest_qp_num;
	uint32_t qp_access_flags;
	uint32_t _cap[5];
	struct abi_ah_attr ah_attr;
	uint64_t _alt_ah_attr[4];
	uint16_t pkey_index;
	uint8_t _alt_and_drain[4];
	uint8_t max_rd_atomic;
	uint8_t max_dest_rd_atomic;
	uint8_t min_rnr_timer;
	uint8_t port_num;
	uint8_t timeout;
	uint8_t retry_cnt;
	uint8_t rnr_retry;
	uint8_t _alt_path[2];
	uint32_t rate_limit;
};

struct abi_sge {
	uint64_t addr;
	uint32_t length;
	uint32_t lkey;
};

struct abi_send_wr {
	uint64_t wr_id;
	uintptr_t next;
	uintptr_t sg_list;
	int num_sge;
	int opcode;
	uint32_t send_flags;
	uint32_t imm_data;
	uint64_t remote_addr; // wr.rdma.remote_addr
	uint32_t rkey; // wr.rdma.rkey
	uint32_t _rest_of_operand;
	uint64_t swap; // wr.atomic.swap
	uint32_t atomic_rkey; // wr.atomic.rkey
	uint64_t _other_operations[7];
};

struct abi_recv_wr {
	uint64_t wr_id;
	uintptr_t next;
	uintptr_t sg_list;
	int num_sge;
};

struct abi_wc { // exact, since the library fills an array of them
	uint64_t wr_id;
	int status;
	int opcode;
	uint32_t vendor_err;
	uint32_t byte_len;
	uint32_t imm_data;
	uint32_t _source[5];
};

// The data path is not exported: the real header calls it through this table, from inline functions.
struct abi_context { // head
	struct abi_device *device;
	uintptr_t _before_poll[11];
	int (*poll_cq)(struct abi_cq *, int, struct abi_wc *); // ops.poll_cq
	int (*req_notify_cq)(struct abi_cq *, int); // ops.req_notify_cq
	uintptr_t _before_post[12];
	int (*post_send)(struct abi_qp *, struct abi_send_wr *, struct abi_send_wr **); // ops.post_send
	int (*post_recv)(struct abi_qp *, struct abi_recv_wr *, struct abi_recv_wr **); // ops.post_recv
	uintptr_t _after_post[5];
	int cmd_fd;
	int async_fd;
};

struct abi_async_event {
	int port_num; // element.port_num
	int _rest_of_element;
	int event_type;
	int _padding;
};

struct abi_pd;

// ABI_FUNCTIONS lists what every version of the library exports: result, name, parameters, arguments.
#define ABI_FUNCTIONS(F) \
	F(struct abi_device **, get_device_list, (int *count), (count)) \
	F(void, free_device_list, (struct abi_device **list), (list)) \
	F(struct abi_context *, open_device, (struct abi_device *device), (device)) \
	F(int, close_device, (struct abi_context *c), (c)) \
	F(int, query_device, (struct abi_context *c, struct abi_device_attr *attr), (c, attr)) \
	F(int, query_port, (struct abi_context *c, uint8_t port, struct abi_port_attr *attr), (c, port, attr)) \
	F(int, query_gid, (struct abi_context *c, uint8_t port, int index, void *gid), (c, port, index, gid)) \
	F(struct abi_pd *, alloc_pd, (struct abi_context *c), (c)) \
	F(int, dealloc_pd, (struct abi_pd *pd), (pd)) \
	F(struct abi_mr *, reg_mr, (struct abi_pd *pd, void *start, size_t length, int access), (pd, start, length, access)) \
	F(int, dereg_mr, (struct abi_mr *mr), (mr)) \
	F(struct abi_comp_channel *, create_comp_channel, (struct abi_context *c), (c)) \
	F(int, destroy_comp_channel, (struct abi_comp_channel *channel), (channel)) \
	F(struct abi_cq *, create_cq, (struct abi_context *c, int size, void *user, struct abi_comp_channel *channel, int vector), (c, size, user, channel, vector)) \
	F(int, destroy_cq, (struct abi_cq *cq), (cq)) \
	F(int, get_cq_event, (struct abi_comp_channel *channel, struct abi_cq **cq, void **user), (channel, cq, user)) \
	F(void, ack_cq_events, (struct abi_cq *cq, unsigned count), (cq, count)) \
	F(struct abi_qp *, create_qp, (struct abi_pd *pd, struct abi_qp_init_attr *attr), (pd, attr)) \
	F(int, modify_qp, (struct abi_qp *qp, struct abi_qp_attr *attr, int mask), (qp, attr, mask)) \
	F(int, destroy_qp, (struct abi_qp *qp), (qp))
