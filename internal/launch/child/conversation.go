package child

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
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
	InCmd     = "cmd"       // Windows' cmd is reading the script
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

// Conversation is the exchange of marked lines with a child that is starting. Each step has the whole timeout.
type Conversation struct {
	*Process
	timeout time.Duration
	unwatch func() bool
}

// Converse begins a conversation, which fails if ctx ends. The caller must call End.
func (p *Process) Converse(ctx context.Context, timeout time.Duration) Conversation {
	return Conversation{p, timeout, context.AfterFunc(ctx, func() { p.Close() })}
}

// Ask sends text, and returns the words of the next marked line, which must start with one of the answers.
func (c Conversation) Ask(text string, answers ...string) ([]string, error) {
	if err := c.Send(strings.NewReader(text)); err != nil {
		return nil, err
	}
	_ = c.stdout.SetReadDeadline(time.Now().Add(c.timeout)) // a closed pipe fails the read too
	words, err := readMarked(c.output, io.Discard)
	if err != nil {
		return nil, c.explain(err)
	}
	if !slices.Contains(answers, words[0]) {
		return nil, fmt.Errorf("%s gave the unexpected answer %.60q", c.Name(), words)
	}
	return words, nil
}

// Send fails only if a whole timeout passes with no progress.
func (c Conversation) Send(data io.Reader) error {
	for piece := make([]byte, 64<<10); ; {
		n, err := data.Read(piece)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		_ = c.stdin.SetWriteDeadline(time.Now().Add(c.timeout))
		if _, err := c.Write(piece[:n]); err != nil {
			return c.explain(err)
		}
	}
}

func (c Conversation) explain(err error) error {
	if os.IsTimeout(err) {
		return c.Silence(c.timeout)
	}
	return c.Failure()
}

// End returns err. With none, the child is now a plain stream. With one, it is being terminated.
func (c Conversation) End(err error) error {
	c.unwatch()
	if err != nil {
		c.Close()
		go c.Terminate(c.grace())
		return err
	}
	_ = c.stdin.SetDeadline(time.Time{})
	_ = c.stdout.SetDeadline(time.Time{})
	c.stderr.release()
	return nil
}
