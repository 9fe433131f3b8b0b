package setup

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

func checkKernel(e *exam) string {
	kernels := e.tally(func(h results.Host) string { return h.Kernel })
	e.reportDifferences(warn, "kernel-differs", "The kernel", kernels,
		"Boot every host into the same image. A host that missed a reboot often has other old parts too.")
	return kernels.String()
}

func checkLibraryPath(e *exam) string {
	paths := e.tally(func(h results.Host) string { return cmp.Or(h.Setup.LibraryPath, "unset") })
	e.reportDifferences(warn, "library-path-differs", "LD_LIBRARY_PATH", paths,
		"Ranks can load different libraries. Load the same modules on every host, "+
			"in shells that are not interactive too.")
	return paths.String()
}

func checkMPI(e *exam) string {
	found := func(h results.Host) bool { return h.Setup.MPI != nil && h.Setup.MPI.Problem == "" }
	libraries := e.tally(func(h results.Host) string {
		if !found(h) {
			return ""
		}
		return describeFile(*h.Setup.MPI)
	})
	named := false
	missing := e.tally(func(h results.Host) string {
		if h.Setup.MPI == nil {
			return ""
		}
		named = named || h.Setup.MPI.Name != ""
		problem, _, _ := strings.Cut(h.Setup.MPI.Problem, "; ") // the rest is advice
		return when(!found(h), "mpibench "+problem)
	})
	switch {
	case len(libraries) > 0:
		e.report(fail, "mpi-missing", "Other hosts have "+libraries.groups()[0].value+". Install or mount it here too.",
			missing)
	case named:
		e.report(fail, "mpi-missing",
			"Give --mpi-library the libmpi.so of your MPI installation, or that installation's folder.", missing)
	case len(missing) > 0:
		e.add(info, "mpi-missing", e.names(), "No host has an MPI library, so MPI was not checked.",
			"If your jobs use MPI, load its module on the hosts or give --mpi-library.")
	}
	const advice = "All ranks of a job must load the same build. Install one MPI package everywhere, " +
		"or load the same module."
	versions := e.tally(func(h results.Host) string { return h.Setup.MPIVersion })
	e.reportDifferences(fail, "mpi-differs", "MPI", versions, advice)
	if len(versions) < 2 {
		e.reportDifferences(warn, "mpi-differs", "The MPI library", libraries, advice)
	}
	return cmp.Or(versions.String(), libraries.String())
}

func describeFile(f results.File) string {
	return strings.TrimSuffix(fmt.Sprintf("%s (%s)", f.Path, f.Digest), " ()")
}

func checkHello(e *exam) string {
	switch hello := e.Hello; {
	case hello == nil:
	case hello.Skipped != "":
		e.add(info, "mpi-hello", nil, "The MPI hello world was not run: "+strings.TrimSuffix(hello.Skipped, ".")+".",
			"")
	case hello.Error != "":
		e.add(fail, "mpi-hello", nil, "The MPI hello world failed: "+strings.TrimSuffix(hello.Error, ".")+".",
			"Mend any other finding first. 'mpibench run --path mpi' repeats this test.")
		return "failed"
	default:
		return fmt.Sprintf("%s of %s agreed on a sum", units.Count(hello.Ranks, "rank"), cmp.Or(hello.Version, "MPI"))
	}
	return ""
}
