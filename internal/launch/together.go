//go:build linux

package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/mpibench/mpibench/internal/handshake"
)

// families gives each launcher's command, lacking only the program, and the text of its hostfile.
var families = map[Family]func(s Spec, hosts []string, hostfile string) (command, string){
	Slurm:   srun,
	OpenMPI: openMPI,
	Hydra:   hydra,
}

// startTogether starts every process through one srun or mpirun.
func (g *Group) startTogether(ctx context.Context) error {
	self, err := ownBuild()
	if err != nil {
		return err
	}
	hosts, err := g.launcherHosts()
	if err != nil {
		return err
	}
	hostfile, err := os.CreateTemp("", "mpibench-hosts-")
	if err != nil {
		return fmt.Errorf("writing a hostfile for %s: %w; set TMPDIR", g.Spec.Launcher, err)
	}
	defer os.Remove(hostfile.Name())
	cmd, text := families[g.Spec.Family](g.Spec, hosts, hostfile.Name())
	_, err = hostfile.WriteString(text)
	if err := errors.Join(err, hostfile.Close()); err != nil {
		return err
	}

	call := newRollCall(g, self, handshake.NewSecret())
	cmd.argv = append(cmd.argv, "sh", "-c", self.rankScript(g.Spec, call.copyName))
	cmd.env = append(cmd.env, invitationVariable+"="+pack(invitation{
		Secret: call.me.Secret, Family: g.Spec.Family, Ports: g.Spec.Ports, Loopback: g.Spec.allHere(), Timeout: g.Spec.Timeout,
	}))
	call.begun = sync.OnceFunc(func() { os.Remove(hostfile.Name()) })
	cmd.collective = true
	if call.launcher, err = g.spawn(cmd); err != nil {
		return &LauncherError{err}
	}
	call.take(ctx)
	return call.refusal
}

// launcherHosts names each process's host as the launcher knows it.
func (g *Group) launcherHosts() ([]string, error) {
	var hosts []string
	for _, link := range g.Links {
		host := link.Host
		switch {
		case g.Spec.Users[host] != "":
			return nil, fmt.Errorf("%s cannot start as %s@%s; use --launcher ssh, or set User in ~/.ssh/config",
				g.Spec.Launcher, g.Spec.Users[host], host)
		case g.Spec.Family == Hydra && g.Spec.allHere():
			host = "localhost" // which needs no name server
		case g.Spec.Family == OpenMPI && g.Spec.isHere(host):
			host, _ = os.Hostname() // the only name for it that the sequential mapper knows
		case len(g.Spec.Hosts) == 0 && os.Getenv("SLURMD_NODENAME") != "":
			host = os.Getenv("SLURMD_NODENAME")
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// shell is the command for an sh on a host, by the way that the launcher itself gets there.
func (s Spec) shell(host string) command {
	switch {
	case s.Launcher == Srun || s.inSlurmJob():
		return s.slurmShell(host)
	case s.isHere(host):
		return command{argv: []string{"sh"}, grace: launcherGrace}
	}
	return s.remoteShell(host)
}

// lend puts a copy of the binary on a host, where it stays until the returned shell is closed.
func (g *Group) lend(ctx context.Context, shell command, self *build, name string) (*child, error) {
	defer g.awaitTurn()()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	c, err := g.spawn(shell)
	if err != nil {
		return nil, err
	}
	talk := converse(ctx, c, g.Spec.Timeout)
	if err := talk.end(self.copy(talk, self.lendScript(name))); err != nil {
		return nil, fmt.Errorf("copying mpibench there: %w", diagnose(err))
	}
	return c, nil
}

// unreachable says which hosts a shell cannot be had on. mpirun starts no rank until it has reached
// every host, and may wait for ever without saying for which.
func (g *Group) unreachable(ctx context.Context, spec Spec, hosts []string) map[string]error {
	hosts = slices.Compact(slices.Sorted(slices.Values(hosts)))
	errs := make([]error, len(hosts))
	fanOut(ctx, len(hosts), func(i int) {
		c, err := g.spawn(spec.shell(hosts[i]))
		if err == nil {
			talk := converse(ctx, c, spec.Timeout)
			_, err = talk.run(pingScript, sayReady)
			err = talk.end(diagnose(err))
		}
		errs[i] = err
	})
	failed := map[string]error{}
	for i, err := range errs {
		if err != nil {
			failed[hosts[i]] = err
		}
	}
	return failed
}
