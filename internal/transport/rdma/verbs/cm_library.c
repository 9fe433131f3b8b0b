//go:build linux && cgo

#include "cm_library.h"

#include <dlfcn.h>
#include <string.h>

#define DEFINE(result, name, parameters, arguments) \
	static result(*found_##name) parameters; \
	result cm_##name parameters { return found_##name arguments; }
CMA_FUNCTIONS(DEFINE)

const char *cm_load(void) {
	void *library = dlopen("librdmacm.so.1", RTLD_NOW);
	if (!library)
		return strdup(dlerror());
#define FIND(result, name, parameters, arguments) \
	if (!(found_##name = dlsym(library, "rdma_" #name))) \
		return "librdmacm.so.1 is too old, and lacks rdma_" #name;
	CMA_FUNCTIONS(FIND)
	return NULL;
}
