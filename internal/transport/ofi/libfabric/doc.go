// Package libfabric is a thin binding to tagged messages on libfabric's reliable-datagram endpoints.
//
// It opens the library at run time, and declares what it uses in abi.h, so building needs none of its headers.
package libfabric
