#pragma once
#include "cm_abi.h"

// cm_load opens the library. It returns NULL, or why it could not.
const char *cm_load(void);

// Each cm_x calls the library's rdma_x.
#define CM_DECLARE(result, name, parameters, arguments) result cm_##name parameters;
CMA_FUNCTIONS(CM_DECLARE)
