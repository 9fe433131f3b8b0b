package launchers

import (
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/local"
	"github.com/mpibench/mpibench/internal/launch/msmpi"
	"github.com/mpibench/mpibench/internal/launch/ssh"
)

// Windows has a list of its own, since the other launchers start a Linux binary through sh.
func init() { all = []launch.Launcher{local.Launcher, ssh.Launcher, msmpi.Launcher} }
