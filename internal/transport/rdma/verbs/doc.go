// Package verbs is the part of libibverbs and librdmacm that reliable connections need.
//
// The libraries are opened at run time and their ABIs are declared in abi.h and cm_abi.h, so that building needs no
// RDMA package and the binary starts without one. Errors unwrap to the errno.
package verbs
