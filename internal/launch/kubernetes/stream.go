package kubernetes

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/mpibench/mpibench/internal/launch"
)

// stream is kubectl exec's stdin and stdout. Its end is no evidence against the node: the pod may have been evicted,
// or one of the API servers restarted. A node that fails falls silent instead.
type stream struct {
	conn    io.ReadWriteCloser
	kubectl *kubectl
	pod     string
	closed  atomic.Bool
}

// Read gives a LauncherError at the end, with what became of the pod if that is known.
func (s *stream) Read(b []byte) (int, error) {
	n, err := s.conn.Read(b)
	if err == nil || s.closed.Load() {
		return n, err
	}
	p, errAsking := ask[pod](context.Background(), s.kubectl.within(s.kubectl.timeout/4), nil,
		"get", "pod/"+s.pod, "--ignore-not-found")
	why, lasting := p.obstacle()
	if errAsking == nil && p.Metadata.Name == "" {
		why, lasting = deleted, true
	}
	if lasting {
		err = fmt.Errorf("its pod has ended: %v", why)
	}
	return n, &launch.LauncherError{Err: err}
}

// Write leaves it to Read to report the end of the stream, since only that can say why.
func (s *stream) Write(b []byte) (int, error) {
	_, _ = s.conn.Write(b)
	return len(b), nil
}

func (s *stream) Close() error {
	s.closed.Store(true)
	return s.conn.Close()
}
