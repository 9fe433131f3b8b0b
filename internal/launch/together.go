//go:build linux

package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/handshake"
)

// families gives each launcher's command to run a program on hosts. writeFile saves a hostfile and returns its path.
var families = map[Family]func(s Spec, hosts, program []string, writeFile func(text string) string) command{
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
	folder, err := os.MkdirTemp("", "mpibench-hosts-")
	defer os.RemoveAll(folder)
	files := 0
	writeFile := func(text string) string {
		files++
		path := filepath.Join(folder, strconv.Itoa(files))
		if err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		return path
	}
	call := newRollCall(g, self, handshake.NewSecret())
	cmd := families[g.Spec.Family](g.Spec, hosts, []string{"sh", "-c", self.rankScript(g.Spec, call.copyName)}, writeFile)
	if err != nil {
		return fmt.Errorf("writing a hostfile for %s: %w; set TMPDIR", g.Spec.Launcher, err)
	}
	if g.Spec.callsMPI && !slices.IsSorted(cmd.ranks) {
		return &LauncherError{errors.New("in a heterogeneous job, MPI needs the hosts in the order of the job's components")}
	}
	cmd.env = append(cmd.env, invitationVariable+"="+pack(invitation{
		Secret: call.me.Secret, Family: g.Spec.Family, Ports: g.Spec.Ports, Loopback: g.Spec.allHere(), Timeout: g.Spec.Timeout,
	}))
	call.begun = sync.OnceFunc(func() { os.RemoveAll(folder) })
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
		case g.Spec.Logins[host] != hostlist.Login{}:
			return nil, fmt.Errorf("%s cannot take the user or port that is given for %s; "+
				"set User and Port in ~/.ssh/config instead", g.Spec.Launcher, host)
		case g.Spec.Family == Hydra && g.Spec.allHere():
			host = "localhost" // which needs no name server
		case g.Spec.Family == OpenMPI && g.Spec.isHere(host):
			host, _ = os.Hostname() // the only name for it that the sequential mapper knows
		case len(g.Spec.Hosts) == 0 && os.Getenv("SLURMD_NODENAME") != "":
			host = os.Getenv("SLURMD_NODENAME")
		}
		hosts = append(hosts, host)
	}
	if g.Spec.Family == OpenMPI && !beforeOpenMPI5.MatchString(g.Spec.version) {
		return addressesForLookalikes(hosts)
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
