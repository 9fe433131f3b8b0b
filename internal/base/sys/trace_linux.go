package sys

import (
	"bytes"
	"errors"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"
)

func keepRoute(fd uintptr, device string, isTCP, isIPv6 bool) error {
	var errs []error
	if device != "" {
		errs = append(errs, bindToDevice(fd, device))
	}
	if isIPv6 { // routers may hash the flow label, which the kernel would draw for each socket
		errs = append(errs, unix.SetsockoptInt(int(fd), unix.IPPROTO_IPV6, unix.IPV6_AUTOFLOWLABEL, 0))
	}
	if isTCP { // a reset leaves no TIME-WAIT state behind
		errs = append(errs, unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEADDR, 1),
			unix.SetsockoptLinger(int(fd), unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}))
	}
	return errors.Join(errs...)
}

// Trace sends the packet, and waits for its answer. It needs no privilege, since the kernel puts a router's ICMP
// message in the socket's error queue. For TCP, Linux has done that since 5.8; before, no router seems to answer.
// An error means that the packet could not be sent, as when its source port is in use.
func (p TracePacket) Trace() (TraceAnswer, error) {
	fd, err := p.open()
	if fd >= 0 {
		defer unix.Close(fd)
	}
	if err != nil || p.TTL == 0 {
		return TraceAnswer{}, err
	}
	err = unix.Connect(fd, socketAddress(p.To))
	awaited := int16(unix.POLLOUT)
	if p.Payload != nil && err == nil {
		_, err = unix.Write(fd, p.Payload)
		awaited = unix.POLLIN
	}
	switch {
	case errors.Is(err, unix.ECONNREFUSED):
		return TraceAnswer{Arrived: true}, nil
	case err != nil && !errors.Is(err, unix.EINPROGRESS) && !errors.Is(err, unix.EHOSTUNREACH):
		return TraceAnswer{}, err
	}
	return p.await(fd, awaited), nil
}

func (p TracePacket) open() (fd int, err error) {
	family, level, ttl, errorQueue := unix.AF_INET, unix.IPPROTO_IP, unix.IP_TTL, unix.IP_RECVERR
	isIPv6 := !p.To.Addr().Unmap().Is4()
	if isIPv6 {
		family, level, ttl, errorQueue = unix.AF_INET6, unix.IPPROTO_IPV6, unix.IPV6_UNICAST_HOPS, unix.IPV6_RECVERR
	}
	kind := unix.SOCK_DGRAM
	if p.Payload == nil {
		kind = unix.SOCK_STREAM
	}
	fd, err = unix.Socket(family, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	return fd, errors.Join(
		keepRoute(uintptr(fd), p.Device, p.Payload == nil, isIPv6),
		unix.SetsockoptInt(fd, level, ttl, max(p.TTL, 1)),
		unix.SetsockoptInt(fd, level, errorQueue, 1),
		unix.Bind(fd, socketAddress(p.From)),
	)
}

func socketAddress(a netip.AddrPort) unix.Sockaddr {
	if ip := a.Addr().Unmap(); ip.Is4() {
		return &unix.SockaddrInet4{Port: int(a.Port()), Addr: ip.As4()}
	}
	return &unix.SockaddrInet6{Port: int(a.Port()), Addr: a.Addr().As16()}
}

func (p TracePacket) await(fd int, awaited int16) TraceAnswer {
	quote, control := make([]byte, len(p.Payload)+1), make([]byte, 256)
	for end := time.Now().Add(p.Patience); ; {
		events := []unix.PollFd{{Fd: int32(fd), Events: awaited}}
		ready, err := unix.Poll(events, int(max(time.Until(end)+time.Millisecond-1, 0).Milliseconds()))
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if ready <= 0 {
			return TraceAnswer{}
		}
		quoted, controlBytes, _, _, err := unix.Recvmsg(fd, quote, control, unix.MSG_ERRQUEUE)
		if err != nil { // there is no ICMP message, so the answer is the socket's own
			failure, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
			n, _ := unix.Read(fd, quote) // there may be nothing to read
			return TraceAnswer{Arrived: failure == 0 || unix.Errno(failure) == unix.ECONNREFUSED, Reply: quote[:max(n, 0)]}
		}
		// A late answer to an earlier datagram quotes another payload. TCP checks its sequence number for that.
		if p.Payload == nil || bytes.HasPrefix(p.Payload, quote[:min(quoted, len(p.Payload))]) {
			return p.readICMP(control[:controlBytes])
		}
	}
}

// readICMP reads a struct sock_extended_err, and the address of its sender that follows it.
func (p TracePacket) readICMP(control []byte) TraceAnswer {
	const (
		originAt, typeAt             = 4, 5
		ipv4At, ipv6At               = 16 + 4, 16 + 8
		timeExceeded4, timeExceeded6 = 11, 3
	)
	messages, _ := unix.ParseSocketControlMessage(control) // the kernel wrote them
	for _, m := range messages {
		var sender netip.Addr
		hasExpired := false
		switch data := m.Data; {
		case len(data) >= ipv4At+4 && data[originAt] == unix.SO_EE_ORIGIN_ICMP:
			sender, hasExpired = netip.AddrFrom4([4]byte(data[ipv4At:])), data[typeAt] == timeExceeded4
		case len(data) >= ipv6At+16 && data[originAt] == unix.SO_EE_ORIGIN_ICMP6:
			sender, hasExpired = netip.AddrFrom16([16]byte(data[ipv6At:])), data[typeAt] == timeExceeded6
		default:
			continue
		}
		if hasExpired {
			return TraceAnswer{Router: sender}
		}
		return TraceAnswer{Arrived: sender == p.To.Addr().Unmap()}
	}
	return TraceAnswer{}
}
