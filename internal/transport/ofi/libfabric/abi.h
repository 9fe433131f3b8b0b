// The part of libfabric's ABI that this package uses, which versions 1 and 2 share.
//
// A test holds every line against the real headers, where each name lacks the prefix abi_ or ABI_.
// A field that starts with an underscore only takes up room. A struct marked "head" is allocated by
// the library, and only its start is declared.
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define ABI_FI_TAGGED (1ULL << 3)
#define ABI_FI_RECV (1ULL << 10)
#define ABI_FI_SEND (1ULL << 11)
#define ABI_FI_CONTEXT (1ULL << 59)
#define ABI_FI_CONTEXT2 (1ULL << 52)
#define ABI_FI_ORDER_SAS (1ULL << 8)
#define ABI_FI_ADDR_UNSPEC UINT64_MAX

#define ABI_FI_MR_LOCAL (1 << 2)
#define ABI_FI_MR_VIRT_ADDR (1 << 4)
#define ABI_FI_MR_ALLOCATED (1 << 5)
#define ABI_FI_MR_PROV_KEY (1 << 6)
#define ABI_FI_MR_ENDPOINT (1 << 9)

#define ABI_FI_SOCKADDR 1
#define ABI_FI_SOCKADDR_IN6 3
#define ABI_FI_EP_RDM 3
#define ABI_FI_THREAD_DOMAIN 3
#define ABI_FI_PROGRESS_MANUAL 2
#define ABI_FI_RM_ENABLED 2
#define ABI_FI_CQ_FORMAT_TAGGED 4
#define ABI_FI_WAIT_FD 3
#define ABI_FI_GETWAIT 5
#define ABI_FI_ENABLE 6
#define ABI_FI_EAVAIL 259

struct abi_fid_fabric;
struct abi_fid_domain;
struct abi_fid_av;
struct abi_fid_cq;
struct abi_fid_ep;
struct abi_fid_mr;

struct abi_fi_tx_attr { // head
	uint64_t _caps_mode_and_flags[3];
	uint64_t msg_order;
	uint64_t _comp_order;
	size_t inject_size;
	size_t size;
};

struct abi_fi_rx_attr { // head
	uint64_t _caps_mode_and_flags[3];
	uint64_t msg_order;
	uint64_t _comp_order;
	size_t _total_buffered_recv;
	size_t size;
};

struct abi_fi_ep_attr { // head
	unsigned type;
	uint32_t _protocol[2];
	size_t max_msg_size;
};

struct abi_fi_domain_attr { // head
	void *_domain;
	char *name;
	unsigned threading;
	unsigned _control_progress;
	unsigned data_progress;
	unsigned resource_mgmt;
	unsigned av_type;
	int mr_mode;
};

struct abi_fi_fabric_attr { // head
	void *_fabric;
	char *name;
	char *prov_name;
};

struct abi_fi_info { // head
	struct abi_fi_info *next;
	uint64_t caps;
	uint64_t mode;
	uint32_t addr_format;
	size_t src_addrlen;
	size_t _dest_addrlen;
	void *src_addr;
	void *_dest_addr_and_handle[2];
	struct abi_fi_tx_attr *tx_attr;
	struct abi_fi_rx_attr *rx_attr;
	struct abi_fi_ep_attr *ep_attr;
	struct abi_fi_domain_attr *domain_attr;
	struct abi_fi_fabric_attr *fabric_attr;
};

struct abi_fi_context2 {
	void *_internal[8];
};

struct abi_fi_av_attr {
	unsigned type;
	int _rx_ctx_bits;
	size_t count;
	size_t _ep_per_node;
	void *_name_and_map_addr[2];
	uint64_t _flags;
};

struct abi_fi_cq_attr {
	size_t size;
	uint64_t _flags;
	unsigned format;
	unsigned wait_obj;
	int _vector_and_condition[2];
	void *_wait_set;
};

struct abi_fi_cq_tagged_entry {
	void *op_context;
	uint64_t _flags;
	size_t len;
	void *_buf;
	uint64_t _data;
	uint64_t tag;
};

struct abi_fi_cq_err_entry { // roomy
	void *op_context;
	uint64_t _flags;
	size_t _len;
	void *_buf;
	uint64_t _data_and_tag[2];
	size_t _olen;
	int err;
	int prov_errno;
	void *err_data;
	uint64_t _later_additions[8];
};

struct abi_fid {
	size_t _fclass;
	void *_context;
	struct abi_fi_ops *ops;
};

struct abi_fi_ops { // head
	size_t _size;
	int (*close)(struct abi_fid *);
	int (*bind)(struct abi_fid *, struct abi_fid *, uint64_t);
	int (*control)(struct abi_fid *, int, void *);
};

struct abi_fi_ops_fabric { // head
	size_t _size;
	int (*domain)(struct abi_fid_fabric *, struct abi_fi_info *, struct abi_fid_domain **, void *);
	void *_others[3];
	int (*trywait)(struct abi_fid_fabric *, struct abi_fid **, int);
};

struct abi_fi_ops_domain { // head
	size_t _size;
	int (*av_open)(struct abi_fid_domain *, struct abi_fi_av_attr *, struct abi_fid_av **, void *);
	int (*cq_open)(struct abi_fid_domain *, struct abi_fi_cq_attr *, struct abi_fid_cq **, void *);
	int (*endpoint)(struct abi_fid_domain *, struct abi_fi_info *, struct abi_fid_ep **, void *);
};

struct abi_fi_ops_mr { // head
	size_t _size;
	int (*reg)(struct abi_fid *, const void *, size_t, uint64_t, uint64_t, uint64_t, uint64_t, struct abi_fid_mr **, void *);
};

struct abi_fi_ops_av { // head
	size_t _size;
	int (*insert)(struct abi_fid_av *, const void *, size_t, uint64_t *, uint64_t, void *);
};

struct abi_fi_ops_cq { // head
	size_t _size;
	ssize_t (*read)(struct abi_fid_cq *, void *, size_t);
	void *_readfrom;
	ssize_t (*readerr)(struct abi_fid_cq *, struct abi_fi_cq_err_entry *, uint64_t);
	void *_others[3];
	const char *(*strerror)(struct abi_fid_cq *, int, const void *, char *, size_t);
};

struct abi_fi_ops_cm { // head
	size_t _size;
	void *_setname;
	int (*getname)(struct abi_fid *, void *, size_t *);
};

struct abi_fi_ops_tagged { // head
	size_t _size;
	ssize_t (*recv)(struct abi_fid_ep *, void *, size_t, void *, uint64_t, uint64_t, uint64_t, void *);
	void *_other_receives[2];
	ssize_t (*send)(struct abi_fid_ep *, const void *, size_t, void *, uint64_t, uint64_t, void *);
	void *_other_sends[2];
	ssize_t (*inject)(struct abi_fid_ep *, const void *, size_t, uint64_t, uint64_t);
};

struct abi_fid_fabric { // head
	struct abi_fid fid;
	struct abi_fi_ops_fabric *ops;
};

struct abi_fid_domain { // head
	struct abi_fid fid;
	struct abi_fi_ops_domain *ops;
	struct abi_fi_ops_mr *mr;
};

struct abi_fid_av { // head
	struct abi_fid fid;
	struct abi_fi_ops_av *ops;
};

struct abi_fid_cq { // head
	struct abi_fid fid;
	struct abi_fi_ops_cq *ops;
};

struct abi_fid_mr { // head
	struct abi_fid fid;
	void *mem_desc;
};

struct abi_fid_ep { // head
	struct abi_fid fid;
	void *_ops;
	struct abi_fi_ops_cm *cm;
	void *_msg_and_rma[2];
	struct abi_fi_ops_tagged *tagged;
};

// The functions that the library exports. It reaches all others through the tables above.
struct abi_functions {
	uint32_t (*fi_version)(void);
	int (*fi_getinfo)(uint32_t, const char *, const char *, uint64_t, const struct abi_fi_info *, struct abi_fi_info **);
	struct abi_fi_info *(*fi_dupinfo)(const struct abi_fi_info *);
	void (*fi_freeinfo)(struct abi_fi_info *);
	int (*fi_fabric)(struct abi_fi_fabric_attr *, struct abi_fid_fabric **, void *);
	const char *(*fi_strerror)(int);
	char *(*fi_tostr)(const void *, unsigned);
};

#define ABI_FI_TYPE_VERSION 18
