//go:build linux

package child

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMarkerIsFoundAfterAnyBanner(t *testing.T) {
	for _, banner := range []string{"", "Welcome\r\n", "no end of line", strings.Repeat("x", 4090), "\x1b[1m\x00\xff", marker + "\n"} {
		var stream strings.Builder
		stream.WriteString(banner)
		_ = Say(&stream, Ready, "now")
		r := bufio.NewReader(strings.NewReader(stream.String() + "rest"))
		said, err := readMarked(r, io.Discard)
		if rest, _ := io.ReadAll(r); err != nil || !slices.Equal(said, []string{Ready, "now"}) || string(rest) != "rest" {
			t.Errorf("after %.20q: heard %q (%v), leaving %q", banner, said, err, rest)
		}
	}
}

// A launcher that is being stopped may still have something to say, such as which signal killed a rank.
func TestCollectiveLauncherMayEndByItself(t *testing.T) {
	var stderr strings.Builder
	p, err := Start(Command{Argv: []string{"sh", "-c", "read -r line; echo last words >&2"}, Collective: true}, &stderr)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() { fmt.Fprintln(p) })
	p.Stop(true, 0)
	if got := stderr.String(); got != "last words\n" {
		t.Errorf("the user was told %q", got)
	}
}
