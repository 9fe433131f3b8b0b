// The one device, its port and its events.
#include "adapter.h"

#include <arpa/inet.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct ibv_device device = {.name = "standin0", .node_type = IBV_NODE_CA, .transport_type = IBV_TRANSPORT_IB};
static struct ibv_device *devices[] = {&device, NULL};

struct ibv_device **ibv_get_device_list(int *count) {
	static pthread_once_t joined = PTHREAD_ONCE_INIT;
	pthread_once(&joined, join_network);
	if (count)
		*count = 1;
	return devices;
}

void ibv_free_device_list(struct ibv_device **list) {}

const char *ibv_get_device_name(struct ibv_device *d) { return d->name; }

struct ibv_context *ibv_open_device(struct ibv_device *d) {
	struct ibv_context *c = malloc(sizeof *c);
	*c = (struct ibv_context){.device = d, .ops = datapath, .async_fd = eventfd(0, EFD_CLOEXEC), .num_comp_vectors = 1};
	return c;
}

// The folder's script "on-close" stands for what the port's counters did while the device was open.
int ibv_close_device(struct ibv_context *c) {
	close(c->async_fd);
	free(c);
	const char *script = in_folder("on-close");
	if (access(script, X_OK) == 0 && system(script) != 0)
		die("%s failed", script);
	return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *c) {
	struct ibv_pd *pd = malloc(sizeof *pd);
	*pd = (struct ibv_pd){.context = c};
	return pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd) {
	free(pd);
	return 0;
}

// The identity is a ConnectX-3's, for which perftest uses ibv_post_send.
int ibv_query_device(struct ibv_context *c, struct ibv_device_attr *attr) {
	*attr = (struct ibv_device_attr){
		.vendor_id = 0x2c9, .vendor_part_id = 4099, .phys_port_cnt = 1,
		.max_qp = QUEUE_PAIRS, .max_qp_wr = DEPTH, .max_sge = 1, .max_cqe = 1 << 20,
		.max_qp_rd_atom = READS, .max_qp_init_rd_atom = READS,
		.atomic_cap = settings.atomics ? IBV_ATOMIC_HCA : IBV_ATOMIC_NONE,
	};
	return 0;
}

int ibv_query_port(struct ibv_context *c, uint8_t port, struct _compat_ibv_port_attr *shorter) {
	struct ibv_port_attr attr = {
		.state = IBV_PORT_ACTIVE, .gid_tbl_len = 1, .lid = !settings.ethernet, .max_msg_sz = settings.max_message,
		.max_mtu = IBV_MTU_4096, .active_mtu = IBV_MTU_256 + __builtin_ctz((unsigned)settings.mtu / 256),
		.link_layer = settings.ethernet ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND,
	};
	memcpy(shorter, &attr, offsetof(struct ibv_port_attr, port_cap_flags2));
	return port == 1 ? 0 : EINVAL;
}

// The GID is the one in sysfs, on a host that was given the adapter's files.
int ibv_query_gid(struct ibv_context *c, uint8_t port, int index, union ibv_gid *gid) {
	char text[INET6_ADDRSTRLEN] = "fe80::1";
	FILE *file = fopen("/sys/class/infiniband/standin0/ports/1/gids/0", "re");
	if (file) {
		if (fscanf(file, "%45s", text) != 1)
			die("the GID's file is empty");
		fclose(file);
	}
	return index == 0 && inet_pton(AF_INET6, text, gid) == 1 ? 0 : -1;
}

static struct ibv_qp *event_source;

// raise_event reports whether the settings call for an event, and raises it once.
bool raise_event(struct ibv_qp *qp) {
	if (settings.event >= 0 && !event_source) {
		event_source = qp;
		eventfd_write(qp->context->async_fd, 1);
	}
	return settings.event >= 0;
}

int ibv_get_async_event(struct ibv_context *c, struct ibv_async_event *event) {
	eventfd_t count;
	*event = (struct ibv_async_event){.event_type = settings.event, .element.port_num = 1};
	return eventfd_read(c->async_fd, &count);
}

void ibv_ack_async_event(struct ibv_async_event *event) {}

// A completion channel is a timer, so a rank that sleeps on it wakes soon whether or not anything has come.
struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *c) {
	struct ibv_comp_channel *channel = malloc(sizeof *channel);
	*channel = (struct ibv_comp_channel){.context = c, .fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)};
	return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
	close(channel->fd);
	free(channel);
	return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **user) { return -1; }

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}
