package setup

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/collect/setup/program"
	"github.com/mpibench/mpibench/internal/transport/mpi"
	"github.com/mpibench/mpibench/internal/transport/rdma"
	"github.com/mpibench/mpibench/results"
)

type setupRequest struct {
	Program           string
	FindMPI, TryVerbs bool
	// Launcher is what would start MPI's ranks. AskVersion is set where it is the library's own.
	Launcher   string
	AskVersion bool
	Network    results.Network
	Inventory  results.Host
}

// newSetupRequest leaves out the work of the checks that are skipped.
func newSetupRequest(network results.Network, options Options, skipped []string) setupRequest {
	return setupRequest{Program: options.Program, Network: network, FindMPI: true,
		TryVerbs: !slices.Contains(skipped, "verbs-unusable")}
}

var readSetup = cluster.NewTask("read the setup", func(ctx context.Context, r setupRequest) (results.Setup, error) {
	return readOwnSetup(ctx, r), ctx.Err()
})

func readOwnSetup(ctx context.Context, r setupRequest) results.Setup {
	s := results.Setup{Root: os.Geteuid() == 0, LibraryPath: os.Getenv("LD_LIBRARY_PATH")}
	s.Hostname, _ = os.Hostname()
	readLimits(ctx, &s) // before tryVerbs, which raises the limit on locked memory
	if r.TryVerbs {
		s.PathMTUs, s.VerbsError = tryVerbs(r.Inventory, r.Network)
	}
	if r.FindMPI {
		s.MPI, s.MPIVersion = findMPI(ctx, r)
		readMSMPI(&s)
	}
	if r.Program != "" {
		s.Program = new(program.Inspect(ctx, r.Program))
	}
	return s
}

func findMPI(ctx context.Context, r setupRequest) (library *results.File, version string) {
	path, err := mpi.Find(r.Launcher, r.Network.MPILibrary)
	if err != nil {
		return &results.File{Name: r.Network.MPILibrary, Problem: err.Error()}, ""
	}
	if r.AskVersion && r.Network.MPILibrary == "" {
		version = mpiVersion(output(ctx, r.Launcher, "--version"))
	}
	return new(program.Describe(r.Network.MPILibrary, path)), version
}

// output returns what a command prints, or nothing if it fails.
func output(ctx context.Context, name string, args ...string) string {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = time.Second
	text, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(text))
}

// tryVerbs creates a queue pair on the port that a rank would use, and on the other usable ports of its link layer.
// It returns their path MTUs and the first error. It tries nothing in a build without cgo.
func tryVerbs(host results.Host, network results.Network) (pathMTUs map[string]int, problem string) {
	hosts := []results.Host{host}
	preferred, err := fabric.ChooseRDMA(hosts, nil, network)
	if err != nil || mpi.Available() != nil {
		return nil, ""
	}
	pathMTUs = map[string]int{}
	for _, port := range host.RDMAPorts {
		choices, err := fabric.ChooseRDMA(hosts, []string{port.Name()}, network)
		if err != nil || port.LinkLayer != preferred[0].LinkLayer {
			continue
		}
		if mtu, err := rdma.Try(choices[0], network); err == nil {
			pathMTUs[port.Name()] = mtu
		} else if problem == "" {
			problem = err.Error()
		}
	}
	return pathMTUs, problem
}

// launcherVersions match "mpirun (Open MPI) 4.1.4", Intel MPI's one line, and Hydra's list of details.
var launcherVersions = map[string]*regexp.Regexp{
	"Open MPI":  regexp.MustCompile(`\((?:Open MPI|OpenRTE)\) (\S+)`),
	"Intel MPI": regexp.MustCompile(`Intel\(R\) MPI .*Version (\S+)`),
	"Hydra":     regexp.MustCompile(`HYDRA build details:\s+Version:\s+(\S+)`),
}

func mpiVersion(text string) string {
	for name, pattern := range launcherVersions {
		if m := pattern.FindStringSubmatch(text); m != nil {
			return name + " " + m[1]
		}
	}
	return ""
}
