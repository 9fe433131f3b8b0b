package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"runtime"
	"runtime/debug"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/rank/engine"
	"github.com/mpibench/mpibench/internal/transport"
)

type worker struct {
	Setup
	pulses  []engine.Pulse
	streams []*stream
	line    *lineTimer
	point   *prepared
}

// Main serves an agent until that closes the worker.
func Main() error {
	runtime.LockOSThread()
	signal.Reset()
	debug.SetGCPercent(-1) // collectGarbage runs between points
	agent, shared, err := sys.Parent()
	if err != nil {
		return fmt.Errorf("only mpibench itself starts workers: %w", err)
	}
	w := &worker{pulses: engine.Pulses(shared)}
	requests, replies := json.NewDecoder(agent), json.NewEncoder(agent)
	for {
		var request Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var reply Reply
		if err := w.serve(request, &reply); err != nil {
			reply.Fault = faultOf(err)
		}
		if err := replies.Encode(reply); err != nil || request.Close {
			return err
		}
	}
}

func (w *worker) serve(request Request, reply *Reply) (err error) {
	switch {
	case request.Open != nil:
		w.Setup = *request.Open
		return w.open(reply)
	case request.Connect != nil:
		return w.connect(request.Connect, reply)
	case request.Prepare != nil:
		collectGarbage()
		w.point, err = w.prepare(*request.Prepare)
		if err == nil {
			reply.Algorithm = w.point.timed[0].Algorithm
		}
		return err
	case request.Time != nil:
		reply.Timing, err = w.point.time(*request.Time)
		return err
	}
	reply.PeakMemory, reply.PageSize = sys.PeakMemory(), sys.PageSize(w.streams[0].memory)
	reply.Traffic = w.traffic()
	return w.onStreams(len(w.streams), func(s *stream) error { return s.transport.Close() })
}

func faultOf(err error) *Fault {
	if peer, ok := errors.AsType[*transport.PeerError](err); ok {
		return &Fault{Message: peer.Err.Error(), Peer: &peer.Peer}
	}
	return &Fault{Message: err.Error()}
}

func (w *worker) open(reply *Reply) error {
	if len(w.CPUs) > 0 {
		if err := sys.PinProcess(w.CPUs); err != nil {
			return err
		}
	}
	runtime.GOMAXPROCS(w.Streams)
	for i := range w.Streams {
		w.streams = append(w.streams, newStream(i))
	}
	reply.Offers = make(Contacts, w.Streams)
	if err := w.openLineTimer(reply); err != nil {
		return err
	}
	return w.onStreams(w.Streams, func(s *stream) (err error) {
		memory, peers := w.Needs(w.Rank, s.index)
		err = errors.Join(sys.CheckOpenFiles(len(peers)*w.Streams), w.pinStream(s.index))
		if err != nil {
			return err
		}
		s.transport, err = w.openTransport(s)
		if err != nil {
			return err
		}
		s.memory, err = s.transport.Allocate(memory)
		if err != nil {
			return err
		}
		reply.Offers[s.index], err = s.transport.Offer(peers)
		return err
	})
}

func (w *worker) pinStream(index int) error {
	if len(w.CPUs) == 0 {
		return nil
	}
	return sys.PinThread(w.CPUs[index : index+1])
}

func (w *worker) connect(contacts Contacts, reply *Reply) error {
	err := w.onStreams(w.Streams, func(s *stream) error {
		s.engine = engine.New(s.transport, s.memory, w.Wait, &w.pulses[s.index])
		return s.transport.Connect(contacts[s.index])
	})
	reply.Used = w.streams[0].used
	if err == nil && w.line != nil {
		return w.line.Connect(contacts[w.Streams])
	}
	return err
}

// collectGarbage frees what earlier points left, once that is worth a pause.
func collectGarbage() {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if memory.HeapAlloc > 16<<20 {
		runtime.GC()
	}
}
