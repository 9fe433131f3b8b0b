#pragma once
#include "abi.h"

// verbs_load opens the library. It returns NULL, or why it could not.
const char *verbs_load(void);

// Each verbs_x calls the library's ibv_x.
#define DECLARE(result, name, parameters, arguments) result verbs_##name parameters;
ABI_FUNCTIONS(DECLARE)

// verbs_reg_mr_optional also takes flags that a device may ignore. Older libraries give ENOSYS.
struct abi_mr *verbs_reg_mr_optional(struct abi_pd *pd, void *start, size_t length, unsigned access);

// verbs_take_async_event does not wait. Where no event has come, it gives one of type -1.
struct abi_async_event verbs_take_async_event(struct abi_context *c);

// verbs_writes_in_order is 1 if the library promises that the bytes of a write land in order.
int verbs_writes_in_order(struct abi_qp *qp);
