package fabric

import (
	"errors"
	"strings"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/results"
)

func TestInventorySaysWhyItHasNoInterfaces(t *testing.T) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 0, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	host := Inventory(nil)
	if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	_, preferredErr := Preferred(host, "")
	other := host
	other.Name += "-2"
	_, networksErr := Networks([]results.Host{host, other}, "")
	for _, err := range []error{preferredErr, networksErr} {
		if err == nil || !strings.Contains(err.Error(), "netlink socket: too many open files") {
			t.Errorf("got %v, want the reason why netlink failed", err)
		}
	}
}

func TestInventoryHasTheCongestionControlThatASocketGets(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(socket)
	want, err := unix.GetsockoptString(socket, unix.IPPROTO_TCP, unix.TCP_CONGESTION)
	if got := Inventory(nil).TCPCongestionControl; err != nil || got != want {
		t.Errorf("got %q, want %q: %v", got, want, err)
	}
}

func TestDumpRepeatsOnlyWhatWasInterrupted(t *testing.T) {
	for _, c := range []struct {
		err             error
		failures, calls int
		fails           bool
	}{
		{netlink.ErrDumpInterrupted, 2, 3, false},
		{netlink.ErrDumpInterrupted, 99, 5, true},
		{unix.EACCES, 99, 1, true},
	} {
		calls := 0
		_, err := dump("links", func() ([]int, error) {
			calls++
			if calls <= c.failures {
				return nil, c.err
			}
			return []int{1}, nil
		})
		if calls != c.calls || errors.Is(err, c.err) != c.fails {
			t.Errorf("after %d of %q: %d calls gave %v", c.failures, c.err, calls, err)
		}
	}
}
