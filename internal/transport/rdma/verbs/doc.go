// Package verbs is the part of libibverbs that reliable connections need.
//
// The library is opened at run time and its ABI is declared in abi.h, so that building needs no
// RDMA package and the binary starts without one. Errors unwrap to the errno.
package verbs
