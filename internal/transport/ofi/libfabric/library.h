#pragma once
#include "abi.h"

extern struct abi_functions ofi_library;

// ofi_load opens the library. It returns NULL, or why it could not.
const char *ofi_load(const char *file);
const char *ofi_version(void);
const char *ofi_strerror(int code);

// ofi_list returns the ways to open a reliable-datagram endpoint that this package can use.
// The provider may be empty, for all of them.
struct abi_fi_info *ofi_list(const char *provider);
