package worker

import (
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/transport"
)

// Each rank's port sends a byte in a nanosecond, which is 1,000 MB/s, and a byte arrives a delay after it has left.
const delay = 5 * time.Microsecond

// wire is one rank's transport on a network of known delay and rate. It runs on synctest's clock,
// which stands still until every rank waits, so its times are exact. A send finishes at once, as into a socket.
type wire struct {
	started             bool
	transport.Transport // the methods that set up a transport are not called
	all                 []*wire
	rank                int
	memory              []byte
	// inbox holds the messages from each peer. written announces each write that lands here.
	inbox   []chan packet
	written chan struct{}
	// portFree is when the port will have sent all that it was given, and done is when this rank's posts finish.
	portFree, done time.Time
	receives       []receive
	posted         bool
}

type packet struct {
	data    []byte
	arrives time.Time
}

type receive struct {
	peer   int
	buffer []byte
}

func newWires(ranks int) []*wire {
	all := make([]*wire, ranks)
	for rank := range all {
		all[rank] = &wire{all: all, rank: rank, written: make(chan struct{}, 1)}
		for range ranks {
			all[rank].inbox = append(all[rank].inbox, make(chan packet, 1000))
		}
	}
	return all
}

// transmit queues bytes at the port from a given time, and returns when the last of them arrives.
func (w *wire) transmit(from time.Time, bytes int) time.Time {
	w.portFree = later(w.portFree, from).Add(time.Duration(bytes))
	return w.portFree.Add(delay)
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func (w *wire) Send(peer int, buffer []byte) {
	w.posted = true
	w.all[peer].inbox[w.rank] <- packet{slices.Clone(buffer), w.transmit(time.Now(), len(buffer))}
}

func (w *wire) Receive(peer int, buffer []byte) {
	w.posted = true
	w.receives = append(w.receives, receive{peer, buffer})
}

// Write finishes when its acknowledgement is back.
func (w *wire) Write(peer int, local []byte, remote int) {
	target, arrives := w.all[peer], w.transmit(time.Now(), len(local))
	w.posted, w.done = true, arrives.Add(delay)
	time.AfterFunc(time.Until(arrives), func() {
		copy(target.memory[remote:], local)
		select {
		case target.written <- struct{}{}:
		default:
		}
	})
}

// Read asks the peer's port for the bytes. The port is taken to be as free as this one.
func (w *wire) Read(peer int, local []byte, remote int) {
	copy(local, w.all[peer].memory[remote:])
	w.posted, w.done = true, w.transmit(time.Now().Add(delay), len(local))
}

func (w *wire) FetchAdd(peer int, local []byte, remote int)    { w.Read(peer, local, remote) }
func (w *wire) CompareSwap(peer int, local []byte, remote int) { w.Read(peer, local, remote) }

// Poll returns at once the first time, and then sleeps until all that was posted has finished.
// With nothing posted, the rank is watching for a write.
func (w *wire) Poll() (transport.State, error) {
	if w.posted && !w.started {
		w.started = true
		return transport.Moving, nil
	}
	if !w.posted {
		<-w.written
	}
	for _, r := range w.receives {
		p := <-w.inbox[r.peer]
		copy(r.buffer, p.data)
		w.done = later(w.done, p.arrives)
	}
	time.Sleep(time.Until(w.done))
	w.posted, w.started, w.receives = false, false, nil
	return transport.Done, nil
}
