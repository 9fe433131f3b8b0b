package worker

import (
	"runtime"

	"github.com/mpibench/mpibench/internal/rank/engine"
	"github.com/mpibench/mpibench/internal/transport"
)

// stream is a thread with a transport and memory of its own. The first is the worker's own thread.
type stream struct {
	index     int
	transport transport.Transport
	memory    []byte
	engine    *engine.Engine
	used      transport.Used

	work chan func(*stream) error
	done chan error
}

func newStream(index int) *stream {
	s := &stream{index: index, work: make(chan func(*stream) error, 1), done: make(chan error, 1)}
	if index > 0 {
		go func() {
			runtime.LockOSThread()
			for work := range s.work {
				s.done <- work(s)
			}
		}()
	}
	return s
}

// onStreams runs work on the first n streams at once. After an error the others may never return,
// so the worker is then good only for reporting it.
func (w *worker) onStreams(n int, work func(*stream) error) error {
	for _, s := range w.streams[1:n] {
		s.work <- work
	}
	err := work(w.streams[0])
	for i := 1; i < n && err == nil; i++ {
		err = <-w.streams[i].done
	}
	return err
}
