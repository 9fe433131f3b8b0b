//go:build linux

package launch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// marker starts each line that is meant for the starter. Login scripts and launchers print the others.
// Scripts spell it in two pieces, since a launcher may echo its command.
const marker = "@" + markerWord + " "

const markerWord = "mpibench-launch"

// What a marked line says, in its first word.
const (
	sayReady     = "ready"     // the stream starts after this line
	sayListening = "listening" // RANK SLURM_JOB ENDPOINT
	sayLacking   = "lacking"   // RANK SLURM_JOB SYSTEM MACHINE: this host does not have the binary
	sayFailed    = "failed"    // RANK SLURM_JOB REASON...
	saySend      = "send"      // there is a place for the copy
	sayStaged    = "staged"    // the copy is complete
	sayNowhere   = "nowhere"   // FOLDER...: none of these can take the copy
)

// say writes a marked line in one piece, after ending any line that a login script left open.
func say(w io.Writer, words ...string) error {
	_, err := fmt.Fprintf(w, "\n%s%s\n", marker, strings.Join(words, " "))
	return err
}

// hear returns the words of the next marked line, and hands the lines before it to other.
func hear(r *bufio.Reader, other io.Writer) ([]string, error) {
	for {
		line, err := r.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		// Launchers can be told to put a rank or a time in front.
		if _, said, found := strings.Cut(string(line), marker); found && strings.TrimSpace(said) != "" {
			return strings.Fields(printable(said)), nil
		}
		_, _ = other.Write(line) // only a log
	}
}
