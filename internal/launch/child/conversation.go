package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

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
