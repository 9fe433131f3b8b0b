//go:build linux

package launch

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"time"
)

var (
	// jobCancelled matches what Slurm prints when a job or step is cancelled, preempted or out of time.
	jobCancelled = regexp.MustCompile(`(STEP|JOB) \S+ ON \S+ CANCELLED[^*]*|Force Terminated (job|StepId)\S* ?[\d.]*|Job step aborted`)
	// taskEnded matches what srun prints when one task dies.
	taskEnded = regexp.MustCompile(`: tasks? [\d,-]+: `)
)

// jobStream is the connection to a process of srun or mpirun. It tells a cancelled job from a process that died.
type jobStream struct {
	net.Conn
	launcher *child
}

func (s jobStream) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err == nil || errors.Is(err, net.ErrClosed) {
		return n, err
	}
	// The launcher's explanation takes another route than the end of the stream, and may come later.
	for deadline := time.Now().Add(exitLag); ; {
		ended := s.launcher.endsWithin(20 * time.Millisecond)
		said := s.launcher.stderr.lastWords()
		if notice := jobCancelled.FindString(said); notice != "" {
			return n, &LauncherError{fmt.Errorf("the batch system ended the job: %s", notice)}
		}
		if ended || taskEnded.MatchString(said) || time.Now().After(deadline) {
			return n, err
		}
	}
}

// Write leaves it to Read to report a broken connection, since Read can give the cause.
func (s jobStream) Write(p []byte) (int, error) {
	if _, err := s.Conn.Write(p); errors.Is(err, net.ErrClosed) {
		return 0, err
	}
	return len(p), nil
}
