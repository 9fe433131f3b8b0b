package sys

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestReplaceWaitsForAReader(t *testing.T) {
	from, to := filepath.Join(t.TempDir(), "new"), filepath.Join(t.TempDir(), "old")
	if err := errors.Join(os.WriteFile(from, nil, 0o666), os.WriteFile(to, nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(to)
	if err != nil {
		t.Fatal(err)
	}
	if os.Rename(from, to) == nil {
		t.Fatal("an open file could be replaced")
	}
	time.AfterFunc(50*time.Millisecond, func() { reader.Close() })
	if err := Replace(from, to); err != nil {
		t.Error(err)
	}
}

func TestTheClockIsFineAndKeepsTime(t *testing.T) {
	start, wall := Now(), WallClock()
	finest := time.Hour
	for range 1000 {
		before := Now()
		for Now() == before {
			continue
		}
		finest = min(finest, Now()-before)
	}
	time.Sleep(100 * time.Millisecond)
	within := Now() - start
	around := WallClock().Sub(wall)
	if finest > 10*time.Microsecond || within < 80*time.Millisecond || within > 2*around {
		t.Errorf("it steps by %v, and counted %v in %v", finest, within, around)
	}
}

func TestCPUsAreNumberedAcrossGroups(t *testing.T) {
	a := affinityOf([]int{65, 127, 3})
	if a.group != 1 || a.mask != 1<<63|2 || !slices.Equal(a.cpus(), []int{65, 127}) {
		t.Errorf("got %+v", a)
	}
	all := AllowedCPUs()
	last := all[len(all)-1:]
	if err := PinProcess(last); err != nil || !slices.Equal(AllowedCPUs(), last) {
		t.Errorf("pinned to %v, the process may use %v (%v)", last, AllowedCPUs(), err)
	}
}

func TestAChildsPipeTakesDeadlines(t *testing.T) {
	ours, theirs, err := OutputPipe()
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	_ = ours.SetReadDeadline(time.Now().Add(10 * time.Millisecond)) // the read tells
	if _, err := ours.Read(make([]byte, 1)); !os.IsTimeout(err) {
		t.Errorf("a silent pipe gave %v", err)
	}
	theirs.Close()
	_ = ours.SetReadDeadline(time.Time{})
	if _, err := ours.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("a closed pipe gave %v", err)
	}
}

func TestSocketErrorsAreRecognised(t *testing.T) {
	listener, err := ListenForNeighbours()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := net.Listen("tcp", listener.Addr().String()); !IsPortTaken(err) {
		t.Errorf("a port in use gave %v", err)
	}
	listener.Close()
	if _, err := net.Dial("tcp", listener.Addr().String()); !errors.Is(err, Refused) {
		t.Errorf("a closed port gave %v", err)
	}
}
