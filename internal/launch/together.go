package launch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/meet"
	"github.com/mpibench/mpibench/internal/launch/stage"
)

// Together describes a launcher that starts every process with one command, and forwards their stdout.
type Together struct {
	// Command returns the command that runs a program once for each link.
	// saveFile writes a temporary file, such as a hostfile, and returns its path.
	Command func(program []string, saveFile func(text string) string) child.Command
	// RankVariable is where the launcher gives each process its number.
	RankVariable string
	// Order gives the index of the link for each of those numbers. Nil means that they are in order.
	Order []int
	// Shell reaches a host in the way that the launcher does, to copy the binary there. It is nil where the hosts
	// have no sh. They must then have the binary at the same path, and Command must pass on the spec's Env.
	Shell Shell
	// AllOrNothing is set if it starts no process until it has reached every host, and may not say which it awaits.
	AllOrNothing bool
	// Queued, if not nil, reads the end of the launcher's stderr, and says whether it waits in a batch queue.
	Queued func(stderr string) bool
	// Ending, if not nil, reads the end of the launcher's stderr after a stream has broken. It returns the
	// batch system's notice if the job was cancelled, and says whether the launcher has explained the break.
	Ending func(stderr string) (notice string, explained bool)
}

// StartTogether starts every process through one launcher.
func (g *Group) StartTogether(ctx context.Context, how Together) error {
	if i := slices.IndexFunc(g.Spec.Hosts, g.Spec.HasLogin); i >= 0 {
		return fmt.Errorf("%s cannot take the user or port given for %s; set User and Port in ~/.ssh/config",
			g.Spec.Launcher.Traits().Name, g.Spec.Hosts[i])
	}
	binary, err := stage.Own()
	if err != nil {
		return err
	}
	folder, errSave := os.MkdirTemp("", "mpibench-hosts-")
	defer os.RemoveAll(folder)
	files := 0
	saveFile := func(text string) string {
		files++
		path := filepath.Join(folder, strconv.Itoa(files))
		if errSave == nil {
			errSave = os.WriteFile(path, []byte(text), 0o600)
		}
		return path
	}
	call := &rollCall{Group: g, Together: how, binary: binary, folder: folder}
	call.secret, call.copyName = handshake.NewSecret(), stage.CopyName()
	script := binary.RankScript(g.Spec.Args, g.Spec.Env, how.RankVariable, call.copyName)
	program := []string{"sh", "-c", script}
	if how.Shell == nil {
		program = append([]string{binary.Path()}, g.Spec.Args...)
	}
	cmd := how.Command(program, saveFile)
	if errSave != nil {
		return fmt.Errorf("writing a hostfile for %s: %w; set TMPDIR", cmd.Name(), errSave)
	}
	invited := invitation{call.secret, how.RankVariable, g.Spec.Ports, g.Spec.AllHere(), g.Spec.Timeout}
	cmd.Env = append(cmd.Env, InvitationVariable+"="+meet.Pack(invited))
	cmd.Collective = true
	call.launcher, err = g.spawn(cmd)
	if err != nil {
		return err
	}
	return call.run(ctx)
}

// jobStream is the connection to a process of StartTogether. It tells a cancelled job from a process that died.
type jobStream struct {
	net.Conn
	launcher *child.Process
	ending   func(stderr string) (notice string, explained bool)
}

func (s jobStream) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err == nil || errors.Is(err, net.ErrClosed) || s.ending == nil {
		return n, err
	}
	// The launcher's explanation takes another route than the end of the stream, and may come later.
	for deadline := time.Now().Add(child.ExitLag); ; {
		ended := s.launcher.EndsWithin(20 * time.Millisecond)
		notice, explained := s.ending(s.launcher.StderrTail())
		if notice != "" {
			return n, &LauncherError{fmt.Errorf("the batch system ended the job: %s", notice)}
		}
		if ended || explained || time.Now().After(deadline) {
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
