package shm

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/transport"
)

// Offer implements transport.Transport.
func (t *Transport) Offer(peers []int) (_ map[int]transport.Address, err error) {
	// Under Yama, a process must consent to having its memory read. Without Yama this fails, harmlessly.
	_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
	// An abstract name, like the anonymous file, vanishes with the process however that ends.
	if t.listener, err = net.Listen("unix", "@mpibench-"+rand.Text()); err != nil {
		return nil, err
	}
	return transport.OfferListener(t.listener, peers), nil
}

// Connect implements transport.Transport.
func (t *Transport) Connect(peers map[int]transport.Address) error {
	conns, err := transport.Mesh(t.identity, t.listener, peers, t.config.Timeout)
	if err != nil {
		return err
	}
	t.busy = make([]*peer, 0, len(conns))
	// Every rank takes its peers in rising order, so none waits for one that waits for it.
	for _, rank := range slices.Sorted(maps.Keys(conns)) {
		conn, _ := conns[rank].(*net.UnixConn)
		if t.peers[rank], err = t.join(rank, conn, ringBytes(len(conns))); err != nil {
			return &transport.PeerError{Peer: rank, Err: fmt.Errorf("sharing memory: %w", err)}
		}
	}
	return nil
}

// join shares memory with one peer. The lower rank makes it.
func (t *Transport) join(rank int, conn *net.UnixConn, ring int) (*peer, error) {
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(t.config.Timeout)); err != nil {
		return nil, err
	}
	p := &peer{rank: rank, sleeps: t.config.Sleeps}
	var side, file int
	var err error
	if t.config.Rank < rank {
		file, err = sendFile(conn, lanesBytes+2*ring)
	} else {
		side = 1
		file, err = receiveFile(conn)
	}
	if err != nil {
		return nil, err
	}
	if err := p.attach(file, side); err != nil {
		return nil, err
	}
	if err := p.tryReach(conn); err != nil {
		return nil, err
	}
	p.socket, err = sys.Detach(conn)
	return p, err
}

func sendFile(conn *net.UnixConn, size int) (int, error) {
	file, err := unix.MemfdCreate("mpibench", unix.MFD_CLOEXEC)
	if err != nil {
		return -1, fmt.Errorf("memfd_create: %w", err)
	}
	// Reserving the space now turns a shortage into an error, and not a SIGBUS later.
	if err = unix.Fallocate(file, 0, 0, int64(size)); err == nil {
		_, _, err = conn.WriteMsgUnix([]byte{0}, unix.UnixRights(file), nil)
	}
	if err != nil {
		unix.Close(file)
	}
	return file, err
}

func receiveFile(conn *net.UnixConn) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return -1, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:n]); len(messages) == 1 {
		if files, _ := unix.ParseUnixRights(&messages[0]); len(files) == 1 {
			return files[0], nil
		}
	}
	return -1, errors.New("no descriptor arrived; raise the limit on open files")
}

// attach maps the file, and closes it.
func (p *peer) attach(file, side int) error {
	defer unix.Close(file)
	var stat unix.Stat_t
	err := unix.Fstat(file, &stat)
	if err == nil {
		p.mapping, err = unix.Mmap(file, 0, int(stat.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
	}
	if err != nil {
		return err
	}
	lanes, rings := (*[2]lane)(unsafe.Pointer(&p.mapping[0])), p.mapping[lanesBytes:]
	ring := func(side int) []byte { return rings[side*len(rings)/2:][:len(rings)/2] }
	p.out, p.in, p.outRing, p.inRing = &lanes[side], &lanes[1-side], ring(side), ring(1-side)
	p.outBox, p.inBox = &lanes[0].boxes[side], &lanes[0].boxes[1-side]
	return nil
}

// tryReach finds out with real calls whether each process may copy to and from the other.
// Seccomp, Yama and PID namespaces can all forbid it.
func (p *peer) tryReach(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	_ = raw.Control(func(fd uintptr) {
		if who, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			p.pid = int(who.Pid)
		}
	})
	swap := func(mine uint64) (theirs uint64) {
		message := binary.NativeEndian.AppendUint64(nil, mine)
		if err == nil {
			_, err = conn.Write(message)
		}
		if err == nil {
			_, err = io.ReadFull(conn, message)
		}
		return binary.NativeEndian.Uint64(message)
	}
	theirRing := swap(address(p.outRing))
	p.copyAcross(unix.SYS_PROCESS_VM_READV, p.inRing[:1], theirRing+1)
	p.copyAcross(unix.SYS_PROCESS_VM_WRITEV, p.inRing[:1], theirRing+1)
	var refused uint64
	if p.err != nil {
		refused, p.err = 1, nil
	}
	p.reachable = swap(refused)+refused == 0
	return err
}
