// Package launch starts this binary on hosts through the site's own launcher, and gives the
// starter a private stream to each process. Each launcher is a folder, and package launchers lists them.
//
// A launcher supplies command lines to one of a Group's three ways to start:
//
//	StartEach         a shell for each process; the stream is its stdin and stdout
//	StartTogether     one child for all; each process listens and prints where, and the starter dials it
//	StartCallingBack  a child for each process that passes on no stream; each process dials the starter
//
// A started process calls Attach, and exits when its stream ends. So nothing outlives the starter.
package launch

import "context"

// Launcher is a way to start processes on hosts. It keeps no state.
type Launcher interface {
	Traits() Traits
	// Suits says whether it can be the default for a spec. The last in the list that suits is taken.
	Suits(Spec) bool
	// Prepare returns the spec ready to start, or says why it cannot be. It may be given its own result again.
	Prepare(Spec) (Spec, error)
	// Start gives each of the group's links a Conn or an Err, or else returns why nothing could be started.
	Start(context.Context, *Group) error
}

// Traits are what the rest of the program needs to know of a launcher.
type Traits struct {
	// Name is what --launcher takes.
	Name string
	// Programs are patterns of the programs that --launcher takes too. A launcher that has any gets Spec.Program.
	Programs []string
	// Program is the one to run if the user names none, where that is not Name.
	Program string
	// ThisHostOnly is set if it starts nothing elsewhere, and so ignores a batch job's hosts.
	ThisHostOnly bool
	// NeedsHosts is set if it makes no sense for this host alone.
	NeedsHosts bool
	// StartsMPI is set if its processes can call MPI_Init, and PartOfMPI if it comes with one MPI library.
	StartsMPI, PartOfMPI bool
}

// LauncherError is a failure of the launcher or the batch system, and so no evidence against any host.
//
// Start returns one if the launcher refuses to start anything. A Link has one if the launcher gave up
// before that process started, and a Link's Conn returns one from Read once the job has been cancelled.
type LauncherError struct {
	Err error
}

func (e *LauncherError) Error() string { return e.Err.Error() }
func (e *LauncherError) Unwrap() error { return e.Err }
