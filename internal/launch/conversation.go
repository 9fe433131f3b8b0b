//go:build linux

package launch

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

// conversation is the exchange of marked lines with a child that is starting. Each step has the
// whole timeout.
type conversation struct {
	*child
	timeout time.Duration
	unwatch func() bool
}

func converse(ctx context.Context, c *child, timeout time.Duration) conversation {
	return conversation{c, timeout, context.AfterFunc(ctx, func() { c.Close() })}
}

// expect returns the next marked line, which must start with one of the given words.
func (t conversation) expect(first ...string) ([]string, error) {
	_ = t.stdout.SetReadDeadline(time.Now().Add(t.timeout)) // a closed pipe fails the read too
	words, err := hear(t.output, io.Discard)
	if err != nil {
		return nil, t.explain(err)
	}
	if !slices.Contains(first, words[0]) {
		return nil, fmt.Errorf("%s said %.60q out of turn", t.name(), words)
	}
	return words, nil
}

// send fails only if a whole timeout passes with no progress.
func (t conversation) send(data io.Reader) error {
	piece := make([]byte, 64<<10)
	for {
		n, err := data.Read(piece)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		_ = t.stdin.SetWriteDeadline(time.Now().Add(t.timeout))
		if _, err := t.Write(piece[:n]); err != nil {
			return t.explain(err)
		}
	}
}

func (t conversation) explain(err error) error {
	if os.IsTimeout(err) {
		return fmt.Errorf("no answer through %s in %v%s", t.name(), t.timeout, t.stderr.lastWords())
	}
	return t.failure()
}

// end hands the child over as a stream, or after an error gets rid of it.
func (t conversation) end(err error) error {
	t.unwatch()
	if err != nil {
		t.Close()
		go t.terminate(t.grace) // Group.Close waits for it
		return err
	}
	_ = t.stdin.SetDeadline(time.Time{})
	_ = t.stdout.SetDeadline(time.Time{})
	t.stderr.release()
	return nil
}
