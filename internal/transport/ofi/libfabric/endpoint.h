#pragma once
#include <pthread.h>

#include "library.h"

enum { OFI_BATCH = 32 };

// An endpoint and all that it rests on. It lives in C's memory.
struct ofi_endpoint {
	struct abi_fid_fabric *fabric;
	struct abi_fid_domain *domain;
	struct abi_fid_av *av;
	struct abi_fid_cq *cq;
	struct abi_fid_ep *ep;
	struct abi_fid_mr *mr;
	int mr_mode;
	// wait_fd is -1 where the provider has none, or none was asked for.
	int wait_fd;
	// failed_call names the call that set-up failed in.
	const char *failed_call;

	// busy is the lock that the owner and the progress thread take around each call. calls counts the owner's.
	int busy;
	unsigned calls;
	pthread_t progress;
	int progress_runs;

	// The arguments and results of the calls for each message.
	uintptr_t buffer, context;
	size_t length;
	uint64_t address, tag;
	void *descriptor;
	struct abi_fi_cq_tagged_entry completions[OFI_BATCH];
};

// Each returns 0 or a count, or else a negative error.
int ofi_open(struct ofi_endpoint *, struct abi_fi_info *, size_t peers, size_t completions, int sleeps);
int ofi_register(struct ofi_endpoint *, void *memory, size_t length);
int ofi_name(struct ofi_endpoint *, void *name, size_t *length);
int ofi_insert(struct ofi_endpoint *, const void *name, uint64_t *address);
int ofi_start_progress(struct ofi_endpoint *);
int ofi_read_error(struct ofi_endpoint *, uintptr_t *context, char *detail, size_t room);
int ofi_close(struct ofi_endpoint *);

// The calls for each message.
int ofi_inject(struct ofi_endpoint *);
int ofi_send(struct ofi_endpoint *);
int ofi_receive(struct ofi_endpoint *);
int ofi_poll(struct ofi_endpoint *);
int ofi_try_wait(struct ofi_endpoint *);
