// A stand-in for libibverbs that joins processes without any RDMA in the kernel. It keeps to one real driver's
// limits, and ends a process that breaks a rule of verbs. ../adapter.go builds it and lists the profiles.
//
// All processes of a test share one folder. Registered memory is remapped onto files there, so that a transfer
// is a memcpy, and the file "network" holds what queue pairs tell each other. The sender does all the work.
#pragma once
#define _GNU_SOURCE
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The header wraps these in macros, and this library defines the functions behind them.
#undef ibv_query_port
#undef ibv_reg_mr

// SETTINGS lists each setting and its default. The files "settings" and "settings.HOST" hold KEY=VALUE words.
#define SETTINGS(S) \
	S(inline_refused, 828) /* no queue pair is made with a larger inline size */ \
	S(inline_granted, 828) /* a larger inline size is lowered to this, with no error */ \
	S(reads_late, 0) /* the inline flag is ignored, and buffers are read after the post has returned */ \
	S(max_message, 1 << 30) \
	S(ethernet, 0) \
	S(mtu, 4096) \
	S(atomics, 1) \
	S(no_rc, 0) \
	S(relaxed_only, 0) /* memory can be registered only with relaxed ordering */ \
	S(memlock, 0) /* the most bytes that a process may register, unless it is 0 */ \
	S(dropped, 0) /* the network carries no packet from or to this host */ \
	S(event, -1) /* this ibv_event_type is raised at the first post, which fails like all after it */ \
	S(gbit, 0) /* the wire's rate; at 0 requests take no time */ \
	S(queue_pair_gbit, 0) /* the rate of one queue pair, if that is lower */ \
	S(fetch_ns, 300) /* from a doorbell until the adapter has the request */ \
	S(hop_ns, 800) /* one way across the network */ \
	S(request_ns, 25) /* the least time that a request takes on the wire */ \
	S(virtual_ns, 0) /* if set, the clock moves only by waiting, and by this much for each request posted */

#define FIELD(name, value) double name;
extern struct settings { SETTINGS(FIELD) } settings;

enum { QUEUE_PAIRS = 4096, REGIONS = 8192, DEPTH = 512, SEND_BYTES = 232, READS = 16 };

// An arrival is a request that uses up a receive.
struct arrival {
	uint64_t at;
	uint32_t immediate, length, opcode;
	char bytes[SEND_BYTES];
};

// An inbox is the part of a queue pair that its peer sees. Each count has one writer.
struct inbox {
	atomic_uint posted, arrived;
	atomic_bool open, dropped;
	struct arrival ring[DEPTH];
};

struct region {
	uint64_t address, length;
	unsigned file, access; // access is 0 once the region is gone
};

// Keys and queue pair numbers index these tables.
extern struct network {
	atomic_uint regions_made, queue_pairs_made;
	struct region regions[REGIONS];
	struct inbox inboxes[QUEUE_PAIRS];
} *network;

struct request {
	struct ibv_send_wr wr;
	struct ibv_sge local;
	enum ibv_wc_status status;
	uint64_t ends;
};

struct queue_pair {
	struct ibv_qp public;
	struct ibv_qp_cap cap;
	struct queue_pair *next; // in this process
	unsigned peer, reads_allowed;
	uint64_t retry_ns, peer_seen, wire_free;
	bool failed;

	// A request is posted, executed, and reaped; its entry is freed when it or a later one is reported.
	unsigned posted, executed, reaped, freed;
	struct request requests[DEPTH];
	unsigned receives_reaped;
	struct { uint64_t id; struct ibv_sge local; } receives[DEPTH];
	unsigned reads;
	uint64_t read_ends[READS];

	// These sum up the one-sided transfers, for the log.
	uint64_t bytes, first_post, last_end;
};

// The lock guards every call, and the list of queue pairs.
extern pthread_mutex_t lock;
extern struct queue_pair *queue_pairs;

// folder.c
void join_network(void);
const char *in_folder(const char *format, ...);
void *map_file(const char *path, size_t length, void *over);
void note(const char *format, ...);
_Noreturn void die(const char *format, ...);
void mark_alive(unsigned queue_pair);
bool is_alive(unsigned queue_pair);

// memory.c
bool covers(uint32_t key, uint64_t address, uint64_t length, unsigned access);
char *reach(uint32_t key, uint64_t address);

// device.c
bool raise_event(struct ibv_qp *qp);

// wire.c
uint64_t now(void);
void spend(uint64_t ns);
void execute(struct queue_pair *qp);

// datapath.c
extern const struct ibv_context_ops datapath;
