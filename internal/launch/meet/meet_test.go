//go:build linux

package meet

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/handshake"
)

func TestRoutesPutOurOwnAddressesLast(t *testing.T) {
	where := Endpoint{}
	for _, address := range []string{"172.17.0.1", "10.9.0.2", "10.0.0.2"} {
		where.Addresses = append(where.Addresses, netip.MustParseAddr(address))
	}
	own := []netip.Prefix{netip.MustParsePrefix("10.0.0.1/24"), netip.MustParsePrefix("172.17.0.1/16")}
	if got, want := where.routes("n2", own), []string{"10.0.0.2", "n2", "10.9.0.2", "172.17.0.1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMeetingOutlastsTheFileOfAKilledJob(t *testing.T) {
	board := &FileBoard{Folders: []string{t.TempDir()}, Name: "job"}
	listener, where, err := Listen(handshake.Ports{}, true)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if err := board.Post(t.Context(), Pack(contact{Secret: []byte("stale"), Host: "localhost", Where: where})); err != nil {
		t.Fatal(err)
	}
	joined := make(chan error)
	go func() {
		_, err := Meeting{Board: board}.Join(t.Context(), 1)
		joined <- err
	}()
	misled, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	misled.Close()
	peers, err := Meeting{Board: board}.Gather(t.Context(), 2, handshake.Ports{}, true)
	if err := errors.Join(err, <-joined); err != nil || peers[1].Conn == nil {
		t.Fatalf("got %+v and %v, want a connection", peers, err)
	}
}

func TestFileThatOthersCanReadIsNotRankZeros(t *testing.T) {
	folder := t.TempDir()
	for mode, want := range map[os.FileMode]bool{0o600: true, 0o644: false} {
		path := filepath.Join(folder, "job")
		if err := errors.Join(writePrivate(path, "word"), os.Chmod(path, mode)); err != nil {
			t.Fatal(err)
		}
		if _, found := readPrivate(folder, "job"); found != want {
			t.Errorf("with mode %v, found is %v", mode, found)
		}
	}
}
