// Package datagram finds a path's MTU, its loss and its damaged packets, with UDP datagrams that may not be fragmented.
//
// TCP shows neither. With segmentation offload it can cross an MTU black hole at full speed, and it
// loses packets on a sound link whenever it fills a queue.
package datagram

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"net"
	"net/netip"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/handshake"
)

// The kinds of datagram.
const (
	counted byte = iota // adds one to its tally, and gets no answer
	query               // asks for its tally
	answer
)

// header starts every datagram, signed with the job's secret. The rest is a payload that sum checks.
type header struct {
	kind  byte
	tally uint64
	// serial matches an answer to its query.
	serial uint32
	// An answer has the tally's counts. Any other datagram has the checksum of its payload.
	counts
	sum uint32
}

// counts is how many datagrams of a tally arrived, and how many of those had wrong bytes.
type counts struct{ arrived, damaged uint32 }

const (
	fieldBytes  = 25
	headerBytes = fieldBytes + 16
)

func (h header) put(packet []byte, secret handshake.Secret) {
	packet[0] = h.kind
	binary.BigEndian.PutUint64(packet[1:], h.tally)
	binary.BigEndian.PutUint32(packet[9:], h.serial)
	binary.BigEndian.PutUint32(packet[13:], h.arrived)
	binary.BigEndian.PutUint32(packet[17:], h.damaged)
	binary.BigEndian.PutUint32(packet[21:], h.sum)
	copy(packet[fieldBytes:], signature(packet, secret))
}

// Query returns a datagram that a responder answers. Another serial gives another datagram.
func Query(secret handshake.Secret, serial uint32) []byte {
	packet := make([]byte, headerBytes)
	header{kind: query, serial: serial}.put(packet, secret)
	return packet
}

// AnsweredSerial returns the serial of the Query that a datagram answers, and false if it answers none.
func AnsweredSerial(secret handshake.Secret, packet []byte) (uint32, bool) {
	h, ok := parse(packet, secret)
	return h.serial, ok && h.kind == answer
}

func parse(packet []byte, secret handshake.Secret) (header, bool) {
	if len(packet) < headerBytes || !hmac.Equal(packet[fieldBytes:headerBytes], signature(packet, secret)) {
		return header{}, false
	}
	be := binary.BigEndian
	return header{
		kind: packet[0], tally: be.Uint64(packet[1:]), serial: be.Uint32(packet[9:]),
		counts: counts{be.Uint32(packet[13:]), be.Uint32(packet[17:])}, sum: be.Uint32(packet[21:]),
	}, true
}

func signature(packet []byte, secret handshake.Secret) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte("datagram "))
	mac.Write(packet[:fieldBytes])
	return mac.Sum(nil)[:headerBytes-fieldBytes]
}

// Responder counts the datagrams of a job's own hosts, and is silent to all others.
type Responder struct{ conn *net.UDPConn }

// Listen starts a responder on a port of the range. A device, unless it is "", is the only interface that it uses.
func Listen(address netip.Addr, device string, ports handshake.Ports, secret handshake.Secret) (*Responder, error) {
	r := new(Responder)
	config := net.ListenConfig{Control: sys.BindToDevice(device)}
	err := ports.Try(address.String(), func(address string) error {
		conn, err := config.ListenPacket(context.Background(), "udp", address)
		r.conn, _ = conn.(*net.UDPConn)
		return err
	})
	if err != nil {
		return nil, err
	}
	go r.serve(secret)
	return r, nil
}

// Port is where the responder listens.
func (r *Responder) Port() uint16 { return r.conn.LocalAddr().(*net.UDPAddr).AddrPort().Port() }

// Close stops the responder.
func (r *Responder) Close() error { return r.conn.Close() }

func (r *Responder) serve(secret handshake.Secret) {
	const generation = 1024 // tallies outlive this many newer ones
	tallies, older := map[uint64]counts{}, map[uint64]counts{}
	packet := make([]byte, 1<<16)
	for {
		n, from, err := r.conn.ReadFromUDPAddrPort(packet)
		if err != nil {
			return
		}
		h, ok := parse(packet[:n], secret)
		switch {
		case ok && h.kind == counted:
			c := tallies[h.tally]
			c.arrived++
			if crc32.ChecksumIEEE(packet[headerBytes:n]) != h.sum {
				c.damaged++
			}
			tallies[h.tally] = c
			if len(tallies) > generation {
				tallies, older = map[uint64]counts{}, tallies
			}
		case ok && h.kind == query:
			recent, earlier := tallies[h.tally], older[h.tally]
			h.kind, h.counts = answer, counts{recent.arrived + earlier.arrived, recent.damaged + earlier.damaged}
			h.put(packet, secret)
			_, _ = r.conn.WriteToUDPAddrPort(packet[:headerBytes], from) // the prober asks again
		}
	}
}
