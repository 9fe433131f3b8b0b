package mpi

import (
	"errors"
	"fmt"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// opened guards against a second MPI_Init, which would abort the process.
var opened bool

var errOpened = errors.New("MPI can start only once in a process")

// mismatch is the error for a library that sees another job than the launcher started.
func mismatch(about *results.MPI, rank, ranks int, started transport.Config) error {
	return fmt.Errorf("%s (%s) does not match the launcher: "+
		"it sees rank %d of %d, where the launcher started rank %d of %d; %s",
		about.Version, about.Library, rank, ranks, started.Rank, started.Ranks, matchAdvice)
}

// batchOnly is the part of a transport that a Batcher has no use for.
type batchOnly struct {
	// failure is final.
	failure error
}

// fail records a call's failure, given its peer or noPeer, and the library's own message.
func (w *batchOnly) fail(f function, peer int, message string) {
	w.failure = fmt.Errorf("%s failed: %s; %s", f, message, errorAdvice)
	if peer != noPeer {
		w.failure = &transport.PeerError{Peer: peer, Err: w.failure}
	}
}

// Offer and Connect have nothing to do: the library makes its own connections.
func (*batchOnly) Offer([]int) (map[int]transport.Address, error) { return nil, nil }
func (*batchOnly) Connect(map[int]transport.Address) error        { return nil }

var errNotBatched = errors.New("the mpi transport moves data only in batches")

func (w *batchOnly) Send(int, []byte)                             { w.failure = errNotBatched }
func (w *batchOnly) Receive(int, []byte)                          { w.failure = errNotBatched }
func (w *batchOnly) Poll() (transport.State, error)               { return transport.Done, w.failure }
func (*batchOnly) Arm(wakers []transport.Waker) []transport.Waker { return wakers }
