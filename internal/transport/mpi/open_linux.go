//go:build cgo

package mpi

/*
#cgo CFLAGS: -O2 -Wall
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "library.h"
*/
import "C"

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"unsafe"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// world is this rank's place in MPI_COMM_WORLD.
type world struct {
	batchOnly
	rank, ranks int
	// about is told if a window is wanted and cannot be made.
	about       *results.MPI
	wantsWindow bool
	// block is what libc gave, and memory its page-aligned part.
	block  unsafe.Pointer
	memory []byte
	closed bool
}

// Available says why this build cannot measure MPI, or returns nil.
func Available() error { return nil }

// refuses returns nil, since the loop in C has every function.
func refuses(schedule.Op) error { return nil }

// Open loads the library and starts MPI, which every rank of the launcher's job must do, once.
// The transport is a transport.Batcher, and moves data only through Run.
//
// A library that cannot start usually ends the process, and one that cannot reach its peers blocks.
// The caller must watch for both from another process: see StartAdvice and HangAdvice.
func Open(cfg transport.Config, library string) (transport.Transport, *results.MPI, error) {
	about := &results.MPI{Library: library, Variables: variables(os.Environ())}
	if opened {
		return nil, about, errOpened
	}
	path := C.CString(library)
	defer C.free(unsafe.Pointer(path))
	if reason := C.mpibench_load(path); reason != nil {
		return nil, about, fmt.Errorf("cannot load the MPI library %s: %s; load its module on every host, or %s",
			library, C.GoString(reason), libraryFix)
	}
	opened = true
	var version [C.max_text]C.char
	if C.mpibench_version(&version[0]) == 0 {
		about.Version = shortVersion(C.GoString(&version[0]))
	}
	var rank, ranks C.int
	if code := C.mpibench_init(&rank, &ranks); code != 0 {
		return nil, about, fmt.Errorf("MPI_Init failed in %s: %s; %s", library, errorText(code), StartAdvice)
	}
	if int(ranks) != cfg.Ranks || int(rank) != cfg.Rank {
		if ranks == 1 {
			C.mpibench_finalize() // Open MPI has started a daemon for this lone rank
		}
		return nil, about, mismatch(about, int(rank), int(ranks), cfg)
	}
	about.Dependencies = dependencies()
	return &world{rank: cfg.Rank, ranks: cfg.Ranks, about: about, wantsWindow: cfg.OneSided}, about, nil
}

// dependencies returns the versions of the network libraries that MPI has loaded. It must follow MPI_Init,
// in which Open MPI loads its plugins, and unloads those that it will not use.
func dependencies() map[string]string {
	versions := map[string]string{
		"UCX":       C.GoString(C.mpibench_ucx_version()),
		"libfabric": C.GoString(C.mpibench_libfabric_version()),
	}
	maps.DeleteFunc(versions, func(_, version string) bool { return version == "" })
	return versions
}

// Allocate goes through libc. UCX's registration cache watches only libc's calls, and would
// deliver stale pages from memory that Go had unmapped and mapped again.
func (w *world) Allocate(size int) ([]byte, error) {
	padded := transport.Padded(size)
	w.block = C.calloc(C.size_t(padded), 1)
	if w.block == nil {
		return nil, fmt.Errorf("cannot allocate %s for messages; use smaller --sizes", units.Bytes(size))
	}
	w.memory = transport.Aligned(unsafe.Slice((*byte)(w.block), padded), size)
	if !w.wantsWindow {
		return w.memory, nil
	}
	if code := C.mpibench_open_window(unsafe.Pointer(unsafe.SliceData(w.memory)), C.size_t(size)); code != 0 {
		w.about.NoWindow = errorText(code)
	}
	return w.memory, nil
}

// Close finalises MPI, which waits for all other ranks to do the same. After a failure they
// never might, and the library may still hold buffers, so all is left to the end of the process.
func (w *world) Close() error {
	if w.closed || w.failure != nil {
		return w.failure
	}
	w.closed = true
	if code := C.mpibench_close_window(); code != 0 {
		return fmt.Errorf("MPI_Win_free failed: %s", errorText(code))
	}
	C.free(w.block) // while the library can still deregister it
	if code := C.mpibench_finalize(); code != 0 {
		return fmt.Errorf("MPI_Finalize failed with error %d", code)
	}
	return nil
}

// errorText puts the library's message, which in MPICH is a whole stack, on one line.
func errorText(code C.int) string {
	var text [C.max_text]C.char
	if C.mpibench_error_text(code, &text[0]) != 0 {
		return fmt.Sprintf("error %d", code)
	}
	return strings.Join(strings.Fields(C.GoString(&text[0])), " ")
}
