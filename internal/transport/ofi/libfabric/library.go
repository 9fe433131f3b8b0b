//go:build linux && cgo

package libfabric

// #cgo LDFLAGS: -ldl -lpthread
// #include <stdlib.h>
// #include "library.h"
import "C"

import (
	"errors"
	"net/netip"
	"sync"
	"syscall"
	"unsafe"
)

// files are tried in turn. Version 2 kept the name of version 1. AWS's installer leaves its own build,
// which is the one with a current efa provider, off the loader's path.
var files = []string{"libfabric.so.1", "/opt/amazon/efa/lib64/libfabric.so.1", "/opt/amazon/efa/lib/libfabric.so.1"}

// Load opens libfabric, once, and returns its version. Nothing else may be called until it has succeeded.
var Load = sync.OnceValues(func() (version string, err error) {
	for _, file := range files {
		name := C.CString(file)
		reason := C.ofi_load(name)
		C.free(unsafe.Pointer(name))
		if reason == nil {
			return C.GoString(C.ofi_version()), nil
		}
		if err == nil {
			err = errors.New(C.GoString(reason))
		}
	}
	return "", err
})

// Errno is one of libfabric's errors. Those that the system has too unwrap to its own.
type Errno int

func (e Errno) Error() string { return C.GoString(C.ofi_strerror(C.int(e))) }
func (e Errno) Unwrap() error { return syscall.Errno(e) }

// Info is one way to open an endpoint.
type Info struct {
	// Provider includes any layer over the core provider, as in "tcp;ofi_rxm".
	Provider, Fabric, Domain string
	// Address is set where the provider uses IP addresses.
	Address netip.Addr
	// InjectSize is the longest message that Inject takes, and MaxMessage the longest that Send does.
	InjectSize, MaxMessage int
	// SendDepth and ReceiveDepth are how many operations may be outstanding.
	SendDepth, ReceiveDepth int
	// Registers is set where buffers must be registered.
	Registers bool

	c *C.struct_abi_fi_info
}

// List returns what a provider offers, best first, or what all offer if the name is empty.
// The library's own list is never freed, so a process should ask only a few times.
func List(provider string) []Info {
	name := C.CString(provider)
	defer C.free(unsafe.Pointer(name))
	var list []Info
	for c := C.ofi_list(name); c != nil; c = c.next {
		list = append(list, Info{
			Provider:     C.GoString(c.fabric_attr.prov_name),
			Fabric:       C.GoString(c.fabric_attr.name),
			Domain:       C.GoString(c.domain_attr.name),
			Address:      sourceAddress(c),
			InjectSize:   bounded(c.tx_attr.inject_size),
			MaxMessage:   bounded(c.ep_attr.max_msg_size),
			SendDepth:    bounded(c.tx_attr.size),
			ReceiveDepth: bounded(c.rx_attr.size),
			Registers:    c.domain_attr.mr_mode&C.ABI_FI_MR_LOCAL != 0,
			c:            c,
		})
	}
	return list
}

// bounded makes an int of a limit, which may be SIZE_MAX.
func bounded(limit C.size_t) int { return int(min(limit, 1<<30)) }

func sourceAddress(c *C.struct_abi_fi_info) netip.Addr {
	isSocket := c.addr_format >= C.ABI_FI_SOCKADDR && c.addr_format <= C.ABI_FI_SOCKADDR_IN6
	if !isSocket || c.src_addr == nil {
		return netip.Addr{}
	}
	switch (*syscall.RawSockaddr)(c.src_addr).Family {
	case syscall.AF_INET:
		return netip.AddrFrom4((*syscall.RawSockaddrInet4)(c.src_addr).Addr)
	case syscall.AF_INET6:
		return netip.AddrFrom16((*syscall.RawSockaddrInet6)(c.src_addr).Addr)
	}
	return netip.Addr{}
}
