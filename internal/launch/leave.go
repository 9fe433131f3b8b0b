//go:build linux

package launch

import "time"

// headway is ample time for rank 0 to print its last words and exit.
const headway = time.Second

// Leave is called last by every rank that met with KeepPMI. finalised says that MPI ended properly, or never began.
//
// A launcher takes a rank that exits without finalising for a crash. It then kills rank 0 before
// that has said what went wrong, and puts a status of its own, even 0, in place of rank 0's.
func (s Step) Leave(finalised bool) {
	if exchange, found := inheritedPMI(); found && s.Family == Hydra {
		exchange.close() // fails at once if the library has done it
	} else if !finalised && s.Rank > 0 {
		time.Sleep(headway)
	}
}
