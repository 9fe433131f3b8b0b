// Package launch starts this binary on hosts through the site's own launcher, and gives the
// starter a private stream to each process.
//
//	local, ssh     one child for each process; the stream is its stdin and stdout
//	srun, mpirun   one child for all; each process listens and prints where, and the starter dials it
//	an outer step  the processes exist already; they Meet, and dial rank 0
//
// A started process calls Attach, and exits when its stream ends. So nothing outlives the starter.
package launch
