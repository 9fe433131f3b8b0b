package mpi

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// The values of MS-MPI's mpi.h.
const (
	commWorld    = 0x44000000
	typeByte     = 0x4c00010d
	typeFloat    = 0x4c00040a
	opSum        = 0x58000003
	errorsReturn = 0x54000001
	statusIgnore = 1
	errPending   = 18
	maxText      = 512
)

// status is an MPI_Status.
type status struct {
	_    [4]int32
	code int32
}

// The functions that no batch calls.
const (
	mpiInit          function = "MPI_Init"
	mpiFinalize      function = "MPI_Finalize"
	mpiVersion       function = "MPI_Get_library_version"
	mpiErrorString   function = "MPI_Error_string"
	mpiSetErrhandler function = "MPI_Comm_set_errhandler"
	mpiRank          function = "MPI_Comm_rank"
	mpiSize          function = "MPI_Comm_size"
)

// world is this rank's place in MPI_COMM_WORLD.
type world struct {
	batchOnly
	pages       transport.Pages
	addresses   map[function]uintptr
	rank, ranks int
	memory      []byte
	closed      bool
}

// Available returns nil: every build for Windows can open MS-MPI.
func Available() error { return nil }

// Open loads the library and starts MPI, which every rank of the launcher's job must do, once.
// The transport is a transport.Batcher, and moves data only through Run.
func Open(cfg transport.Config, library string) (transport.Transport, *results.MPI, error) {
	about := &results.MPI{Library: library, Variables: variables(upperCaseNames(os.Environ()))}
	if opened {
		return nil, about, errOpened
	}
	addresses, err := load(library)
	if err != nil {
		return nil, about, fmt.Errorf("cannot load the MPI library %s: %w; install MS-MPI on every host, or %s",
			library, err, libraryFix)
	}
	opened = true
	w := &world{addresses: addresses, rank: cfg.Rank, ranks: cfg.Ranks}
	about.Version = w.version()
	if code := w.call(mpiInit, 0, 0); code != 0 {
		return nil, about, fmt.Errorf("MPI_Init failed in %s: %s; %s", library, w.errorText(code), StartAdvice)
	}
	// Until the handler is set, a failure ends the process. After that, one shows as a mismatch.
	var rank, ranks int32
	w.call(mpiSetErrhandler, commWorld, errorsReturn)
	w.call(mpiRank, commWorld, uintptr(unsafe.Pointer(&rank)))
	w.call(mpiSize, commWorld, uintptr(unsafe.Pointer(&ranks)))
	if int(ranks) != cfg.Ranks || int(rank) != cfg.Rank {
		return nil, about, mismatch(about, int(rank), int(ranks), cfg)
	}
	return w, about, nil
}

// LibraryVersion loads a library without starting MPI, and returns its name and release, or "".
// Not every build of MS-MPI has those in its file's properties.
func LibraryVersion(library string) string {
	addresses, err := load(library)
	if err != nil {
		return ""
	}
	return (&world{addresses: addresses}).version()
}

func (w *world) version() string {
	var text [maxText]byte
	w.call(mpiVersion, uintptr(unsafe.Pointer(&text)), uintptr(unsafe.Pointer(new(int32))))
	return shortVersion(windows.ByteSliceToString(text[:]))
}

// upperCaseNames spells variables in one way, since Windows ignores the case of their names.
func upperCaseNames(environment []string) []string {
	for i, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		environment[i] = strings.ToUpper(name) + "=" + value
	}
	return environment
}

// load returns the address of each function that we call.
func load(library string) (map[function]uintptr, error) {
	dll, err := windows.LoadLibraryEx(library, 0, windows.LOAD_WITH_ALTERED_SEARCH_PATH)
	if err != nil {
		return nil, err
	}
	addresses := map[function]uintptr{}
	needed := []function{mpiInit, mpiFinalize, mpiVersion, mpiErrorString, mpiSetErrhandler, mpiRank, mpiSize}
	for _, f := range slices.AppendSeq(needed, maps.Keys(arguments)) {
		addresses[f], err = windows.GetProcAddress(dll, string(f))
		if err != nil {
			return nil, fmt.Errorf("it has no %s", f)
		}
	}
	return addresses, nil
}

// call returns an MPI error code.
//
//go:uintptrescapes
func (w *world) call(f function, args ...uintptr) int32 {
	code, _, _ := syscall.SyscallN(w.addresses[f], args...)
	return int32(code)
}

// errorText puts the library's message, which is a whole stack, on one line.
func (w *world) errorText(code int32) string {
	var text [maxText]byte
	if w.call(mpiErrorString, uintptr(code), uintptr(unsafe.Pointer(&text)), uintptr(unsafe.Pointer(new(int32)))) != 0 {
		return fmt.Sprintf("error %d", code)
	}
	return strings.Join(strings.Fields(windows.ByteSliceToString(text[:])), " ")
}

// Allocate implements transport.Transport.
func (w *world) Allocate(size int) (_ []byte, err error) {
	w.memory, err = w.pages.Allocate(size)
	return w.memory, err
}

// Close finalises MPI, which waits for all other ranks to do the same. After a failure they
// never might, and the library may still hold buffers, so all is left to the end of the process.
func (w *world) Close() error {
	if w.closed || w.failure != nil {
		return w.failure
	}
	w.closed = true
	if code := w.call(mpiFinalize); code != 0 {
		return fmt.Errorf("MPI_Finalize failed with error %d", code)
	}
	return w.pages.Free()
}
