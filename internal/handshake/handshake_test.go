package handshake

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
)

// listen accepts as process 0, and returns its address and the IDs that get in.
func listen(t *testing.T, secret Secret) (string, chan int) {
	listener, err := Ports{}.Listen("127.0.0.1")
	if err != nil {
		t.Fatal(err)
	}
	admitted := make(chan int, 8)
	go Identity{Secret: secret}.Accept(t.Context(), listener, func(peer int, conn net.Conn) {
		admitted <- peer
		conn.Close()
	})
	return listener.Addr().String(), admitted
}

func TestOnlyTheJobGetsIn(t *testing.T) {
	secret := NewSecret()
	address, admitted := listen(t, secret)

	silent, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	noisy, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer noisy.Close()
	fmt.Fprint(noisy, strings.Repeat("GET / HTTP/1.0\r\n", 10))
	_, _ = io.Copy(io.Discard, noisy) // until it is dropped
	if _, err := (Identity{Secret: NewSecret(), ID: 1}).Dial(t.Context(), "tcp", address, 0); !errors.Is(err, errStranger) {
		t.Errorf("another job's secret gave %v", err)
	}
	if _, err := (Identity{Secret: secret, ID: 2}).Dial(t.Context(), "tcp", address, 7); !errors.Is(err, errStranger) {
		t.Errorf("reaching the wrong rank gave %v", err)
	}

	conn, err := Identity{Secret: secret, ID: -3}.Dial(t.Context(), "tcp", address, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if first := <-admitted; first != -3 {
		t.Errorf("process %d got in", first)
	}
}

func TestARefusalIsToldFromSilence(t *testing.T) {
	_, err := Identity{}.Dial(t.Context(), "unix", "@mpibench-nobody-"+string(NewSecret()), 0)
	if !errors.Is(err, syscall.ECONNREFUSED) || !strings.Contains(err.Error(), "--port-range") {
		t.Errorf("got %v", err)
	}
}

func TestASecretNeverPrints(t *testing.T) {
	me := Identity{Secret: Secret("hush")}
	if text := fmt.Sprintf("%v %+v %s %x %#v", me, me, me.Secret, me.Secret, me); strings.Count(text, "[secret]") != 5 {
		t.Error(text)
	}
}

func TestPorts(t *testing.T) {
	for text, want := range map[string]Ports{"": {}, "5-9": {5, 9}, " 5 : 9 ": {5, 9}, "80": {80, 80}} {
		if got, err := ParsePorts(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"9-5", "0-5", "1-65536", "a-b", "5-", "1-2-3"} {
		if _, err := ParsePorts(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
	tried := map[string]bool{}
	err := Ports{10, 13}.Try("h", func(address string) error {
		tried[address] = true
		return syscall.EADDRINUSE
	})
	if len(tried) != 4 || !tried["h:10"] || !tried["h:13"] || err == nil || !strings.Contains(err.Error(), "10-13") {
		t.Errorf("tried %v, and got %v", tried, err)
	}
}
