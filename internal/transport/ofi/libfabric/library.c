//go:build linux && cgo

#include "library.h"

#include <dlfcn.h>
#include <signal.h>
#include <string.h>

struct abi_functions ofi_library;

// open_quietly undoes what the libraries under libfabric do to signals as they load. Those of PSM take over
// SIGSEGV, SIGINT and SIGTERM with handlers that cannot run on a Go stack.
static void *open_quietly(const char *file) {
	enum { STANDARD_SIGNALS = 32 };
	struct sigaction before[STANDARD_SIGNALS];
	for (int number = 1; number < STANDARD_SIGNALS; number++)
		sigaction(number, NULL, &before[number]);
	void *library = dlopen(file, RTLD_NOW);
	for (int number = 1; number < STANDARD_SIGNALS; number++)
		sigaction(number, &before[number], NULL);
	return library;
}

const char *ofi_load(const char *file) {
	void *library = open_quietly(file);
	if (!library)
		return strdup(dlerror());
#define FIND(name) \
	if (!(ofi_library.name = dlsym(library, #name))) \
		return "the library lacks " #name;
	FIND(fi_version)
	FIND(fi_getinfo)
	FIND(fi_dupinfo)
	FIND(fi_freeinfo)
	FIND(fi_fabric)
	FIND(fi_strerror)
	FIND(fi_tostr)
	return NULL;
}

const char *ofi_version(void) {
	uint32_t version = ofi_library.fi_version();
	return ofi_library.fi_tostr(&version, ABI_FI_TYPE_VERSION);
}

const char *ofi_strerror(int code) { return ofi_library.fi_strerror(code); }

struct abi_fi_info *ofi_list(const char *provider) {
	struct abi_fi_info *hints = ofi_library.fi_dupinfo(NULL), *list = NULL;
	if (!hints)
		return NULL;
	hints->fabric_attr->prov_name = *provider ? strdup(provider) : NULL;

	// What is needed: tagged messages in the order that they were sent, and queues that cannot overflow.
	hints->ep_attr->type = ABI_FI_EP_RDM;
	hints->caps = ABI_FI_TAGGED;
	hints->tx_attr->msg_order = ABI_FI_ORDER_SAS;
	hints->rx_attr->msg_order = ABI_FI_ORDER_SAS;
	hints->domain_attr->resource_mgmt = ABI_FI_RM_ENABLED;

	// What a provider may ask in return. It clears the modes that it does not need.
	hints->mode = ABI_FI_CONTEXT | ABI_FI_CONTEXT2;
	hints->domain_attr->mr_mode =
		ABI_FI_MR_LOCAL | ABI_FI_MR_VIRT_ADDR | ABI_FI_MR_ALLOCATED | ABI_FI_MR_PROV_KEY | ABI_FI_MR_ENDPOINT;
	hints->domain_attr->threading = ABI_FI_THREAD_DOMAIN;
	hints->domain_attr->data_progress = ABI_FI_PROGRESS_MANUAL;

	// From version 1.18 of the interface, efa uses the adapter's RDMA reads unasked.
	const uint32_t wanted = 1 << 16 | 18, installed = ofi_library.fi_version();
	int failed = ofi_library.fi_getinfo(installed < wanted ? installed : wanted, NULL, NULL, 0, hints, &list);
	ofi_library.fi_freeinfo(hints);
	return failed ? NULL : list;
}
