//go:build linux && cgo

#include "library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define DEFINE(result, name, parameters, arguments) \
	static result(*name) parameters; \
	result verbs_##name parameters { return name arguments; }
ABI_FUNCTIONS(DEFINE)

static struct abi_mr *(*reg_mr_iova2)(struct abi_pd *, void *, size_t, uint64_t, unsigned);

const char *verbs_load(void) {
	// Only a development package has the name without a version.
	void *library = dlopen("libibverbs.so.1", RTLD_NOW);
	if (!library)
		return strdup(dlerror());
#define FIND(result, name, parameters, arguments) \
	if (!(name = dlsym(library, "ibv_" #name))) \
		return "libibverbs.so.1 lacks ibv_" #name;
	ABI_FUNCTIONS(FIND)
	reg_mr_iova2 = dlsym(library, "ibv_reg_mr_iova2");
	return NULL;
}

struct abi_mr *verbs_reg_mr_optional(struct abi_pd *pd, void *start, size_t length, unsigned access) {
	if (reg_mr_iova2)
		return reg_mr_iova2(pd, start, length, (uintptr_t)start, access);
	errno = ENOSYS;
	return NULL;
}
