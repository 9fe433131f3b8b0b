package child

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// marker starts each line that is meant for the starter. Login scripts and launchers print the others.
// Scripts spell it in two pieces, since a launcher may echo its command.
const marker = "@" + MarkerWord + " "

// MarkerWord is the marker without its sign.
const MarkerWord = "mpibench-launch"

// What a marked line says, in its first word.
const (
	Ready     = "ready"     // the stream starts after this line
	Listening = "listening" // RANK SLURM_JOB ENDPOINT
	Lacking   = "lacking"   // RANK SLURM_JOB SYSTEM MACHINE: this host does not have the binary
	Failed    = "failed"    // RANK SLURM_JOB REASON...
	Send      = "send"      // there is a place for the copy
	Staged    = "staged"    // the copy is complete
	Nowhere   = "nowhere"   // FOLDER...: none of these can take the copy
)

// Say writes a marked line in one piece, after ending any line that a login script left open.
func Say(w io.Writer, words ...string) error {
	_, err := fmt.Fprintf(w, "\n%s%s\n", marker, strings.Join(words, " "))
	return err
}

// NextMarked returns the words of the program's next marked line. Lines before it go to the user's stderr.
func (p *Process) NextMarked() ([]string, error) { return readMarked(p.output, p.stderr) }

// readMarked returns the words of the next marked line, and hands the lines before it to other.
func readMarked(r *bufio.Reader, other io.Writer) ([]string, error) {
	for {
		line, err := r.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		// Launchers can be told to put a rank or a time in front.
		if _, said, found := strings.Cut(string(line), marker); found && strings.TrimSpace(said) != "" {
			return strings.Fields(Printable(said)), nil
		}
		_, _ = other.Write(line) // only a log
	}
}
