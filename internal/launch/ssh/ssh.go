// Package ssh starts processes with one login each, through ssh or the user's replacement for it.
package ssh

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/child"
)

// Launcher is the default for other hosts, where no other launcher suits.
var Launcher launch.Launcher = launcher{}

type launcher struct{}

func (launcher) Traits() launch.Traits { return launch.Traits{Name: "ssh", NeedsHosts: true} }

func (launcher) Suits(s launch.Spec) bool { return !s.AllHere() }

// Prepare makes the user's options part of the remote shell, so that an mpirun gets them there.
func (launcher) Prepare(s launch.Spec) (launch.Spec, error) {
	if len(s.LauncherArgs) > 0 {
		s.RemoteShell, s.LauncherArgs = slices.Concat(Command(s), s.LauncherArgs), nil
	}
	return s, nil
}

func (launcher) Start(ctx context.Context, g *launch.Group) error {
	return g.StartEach(ctx, Shell(g.Spec))
}

// Command returns ssh, or what takes its place.
func Command(s launch.Spec) []string {
	switch {
	case len(s.RemoteShell) > 0:
		return s.RemoteShell
	case s.Allocation.Shell.WrapsSSH:
		return s.Allocation.Shell.Command
	}
	return []string{"ssh"}
}

// Shell logs in and runs sh, which reads its script from stdin. So a login shell such as csh has nothing to parse.
// On Windows, where the login shell may be PowerShell, cmd takes the place of sh.
func Shell(s launch.Spec) launch.Shell {
	return func(host string) child.Command {
		argv, login := slices.Clone(Command(s)), s.Logins[host]
		if login.User != "" {
			argv = append(argv, "-l", login.User)
		}
		if login.Port != 0 {
			argv = append(argv, "-p", strconv.Itoa(login.Port))
		}
		if strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == "ssh" {
			// ssh keeps the first value of an option, so the user's own win. It gives up just before we
			// do, since it can say at which step.
			timeout := fmt.Sprint("ConnectTimeout=", max(1, int(0.9*s.Timeout.Seconds())))
			argv = append(argv, "-T", "-x", "-o", "BatchMode=yes", "-o", timeout, "--")
		}
		return child.Command{
			Argv: slices.Concat(argv, []string{host, "sh"}), Label: host + ": ",
			Windows: slices.Concat(argv, []string{host, "cmd", "/d", "/q"}),
		}
	}
}
