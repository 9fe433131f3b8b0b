//go:build linux

package launch_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/launchers"
)

// patience is far beyond any honest start, on however busy a machine.
const patience = 2 * time.Minute

// TestMain makes the test binary the program that is launched.
func TestMain(m *testing.M) {
	role, found := roles[os.Args[min(1, len(os.Args)-1)]]
	if !found {
		m.Run()
		return
	}
	if err := role(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
}

var roles = map[string]func(context.Context) error{"agent": agent, "starter": starter, "meeter": meeter}

// agent answers each line that it is sent, until its stream ends.
func agent(ctx context.Context) error {
	conn, err := launch.Attach(ctx)
	if err != nil {
		return err
	}
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		question, argument, _ := strings.Cut(lines.Text(), " ")
		answer := argument
		switch question {
		case "host":
			answer, _ = os.Hostname()
		case "args":
			answer = fmt.Sprintf("%q", os.Args[2:])
		case "env":
			answer = os.Getenv(argument)
		case "link":
			answer, _ = os.Readlink(os.ExpandEnv(argument))
		case "child":
			if answer, err = askChild(ctx, argument); err != nil {
				return err
			}
		case "print":
			fmt.Println(argument)
		case "fail":
			return fmt.Errorf("%s", argument)
		case "hang":
			time.Sleep(patience)
		}
		fmt.Fprintln(conn, answer)
	}
	return nil
}

func askChild(ctx context.Context, question string) (string, error) {
	g, err := start(ctx, launch.Spec{Args: []string{"agent"}, Timeout: patience})
	if err != nil {
		return "", err
	}
	defer g.Close()
	if err := g.Err(); err != nil {
		return "", err
	}
	return exchange(g.Links[0].Conn, question)
}

func start(ctx context.Context, spec launch.Spec) (*launch.Group, error) {
	spec, err := launchers.Resolve(spec)
	if err != nil {
		return nil, err
	}
	return launch.Start(ctx, spec)
}

func exchange(conn io.ReadWriter, question string) (string, error) {
	if _, err := fmt.Fprintln(conn, question); err != nil {
		return "", err
	}
	answer, err := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSuffix(answer, "\n"), err
}

// screen is a stderr that a test can read while children write.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// try starts agents, of which some may fail.
func try(t *testing.T, spec launch.Spec) *launch.Group {
	t.Helper()
	spec.Args = append([]string{"agent"}, spec.Args...)
	if spec.Timeout == 0 {
		spec.Timeout = patience
	}
	if spec.Stderr == nil {
		spec.Stderr = t.Output()
	}
	g, err := start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

// started starts agents, which must all attach.
func started(t *testing.T, spec launch.Spec) *launch.Group {
	t.Helper()
	g := try(t, spec)
	if err := g.Err(); err != nil {
		t.Fatal(err)
	}
	return g
}

func ask(t *testing.T, link launch.Link, question string) string {
	t.Helper()
	if link.Err != nil {
		t.Fatalf("%s: %v", link.Host, link.Err)
	}
	answer, err := exchange(link.Conn, question)
	if err != nil {
		t.Fatalf("asking %s %q: %v", link.Host, question, err)
	}
	return answer
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got error %v, want one with %q", err, text)
		}
	}
}
