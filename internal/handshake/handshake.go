// Package handshake makes connections that only a job's own processes can take part in.
//
// Each end proves that it knows the job's secret, without sending it, and says who it is.
// What follows the handshake is not encrypted.
package handshake

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// Secret is a job's key. It never prints.
type Secret []byte

// NewSecret returns a random secret, made of letters and digits so that a variable can carry it.
func NewSecret() Secret { return Secret(rand.Text()) }

// Format keeps the secret out of logs and errors.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[secret]") }

// Identity is one end of a connection.
type Identity struct {
	Secret Secret
	// ID tells this process from the job's others. It may be negative.
	ID int
	// From, if it is set, is the address that TCP connections start from.
	From netip.Addr
	// Device, if it is set, is the only interface that TCP connections may use.
	Device string
	Fixed  FixedPorts
}

const nonceBytes = 16

// proofLimit is how long an accepted connection has to prove that it knows the secret.
const proofLimit = 30 * time.Second

var errStranger = errors.New("the process that answered is not the one from this job")

// Listen listens for TCP on this end's address and device.
func (me Identity) Listen(ports Ports) (net.Listener, error) {
	if port := int(me.Fixed.Listen); port != 0 {
		ports = Ports{port, port}
	}
	return ports.listen(me.From.String(), me.control())
}

// Dial connects to the process with a given ID. The network is "tcp" or "unix".
func (me Identity) Dial(ctx context.Context, network, address string, peer int) (net.Conn, error) {
	var dialer net.Dialer
	if me.From.IsValid() && network == "tcp" {
		dialer.LocalAddr = net.TCPAddrFromAddrPort(netip.AddrPortFrom(me.From, me.Fixed.Dial))
		dialer.Control = me.control()
	}
	conn, err := dialer.DialContext(ctx, network, address)
	if err == nil {
		err = within(ctx, conn, func() error { return me.greet(conn, peer) })
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", address, explain(err))
	}
	return conn, nil
}

// explain tells a refusal from silence, since their causes differ.
func explain(err error) error {
	timeout, isNet := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, sys.Refused):
		return fmt.Errorf("%w (nothing listens there, or a firewall rejects it; see --port-range)",
			syscall.ECONNREFUSED)
	case isNet && timeout.Timeout():
		return errors.New("timed out (the host is down, or a firewall drops it; see --port-range and --interface)")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errStranger
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}

// Accept hands each connection that proves itself to admit, on a goroutine of its own, and drops
// the rest. It closes the listener and returns when ctx ends.
func (me Identity) Accept(ctx context.Context, listener net.Listener, admit func(peer int, conn net.Conn)) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, until unproven connections are dropped
			continue
		}
		go func() {
			ctx, cancel := context.WithTimeout(ctx, proofLimit)
			defer cancel()
			var peer int
			err := within(ctx, conn, func() (err error) {
				peer, err = me.answer(conn)
				return err
			})
			if err == nil {
				admit(peer, conn)
			}
		}()
	}
	listener.Close()
}

// within runs talk until ctx ends, and closes the connection unless talk succeeded.
func within(ctx context.Context, conn net.Conn, talk func() error) error {
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	err := talk()
	if !stop() {
		return ctx.Err()
	}
	if err != nil {
		conn.Close()
	}
	return err
}

// greet is the dialler's half: ID and nonce out, nonce and proof in, proof out.
func (me Identity) greet(conn net.Conn, peer int) error {
	hello := append(binary.BigEndian.AppendUint64(nil, uint64(me.ID)), nonce()...)
	if _, err := conn.Write(hello); err != nil {
		return err
	}
	reply := make([]byte, nonceBytes+sha256.Size)
	if _, err := io.ReadFull(conn, reply); err != nil {
		return err
	}
	transcript := slices.Concat(hello, reply[:nonceBytes])
	if !hmac.Equal(reply[nonceBytes:], me.proof("listener", peer, transcript)) {
		return errStranger
	}
	_, err := conn.Write(me.proof("dialler", peer, transcript))
	return err
}

func (me Identity) answer(conn net.Conn) (peer int, err error) {
	hello := make([]byte, 8+nonceBytes)
	if _, err := io.ReadFull(conn, hello); err != nil {
		return 0, err
	}
	challenge := nonce()
	transcript := slices.Concat(hello, challenge)
	if _, err := conn.Write(append(challenge, me.proof("listener", me.ID, transcript)...)); err != nil {
		return 0, err
	}
	proof := make([]byte, sha256.Size)
	if _, err := io.ReadFull(conn, proof); err != nil {
		return 0, err
	}
	if !hmac.Equal(proof, me.proof("dialler", me.ID, transcript)) {
		return 0, errStranger
	}
	return int(int64(binary.BigEndian.Uint64(hello))), nil
}

func (me Identity) proof(role string, listener int, transcript []byte) []byte {
	mac := hmac.New(sha256.New, me.Secret)
	fmt.Fprintf(mac, "%s %d %x", role, listener, transcript)
	return mac.Sum(nil)
}

func nonce() []byte {
	n := make([]byte, nonceBytes)
	_, _ = rand.Read(n) // never fails
	return n
}
