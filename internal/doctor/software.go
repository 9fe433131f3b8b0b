package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mpibench/mpibench/internal/units"
	"github.com/mpibench/mpibench/results"
)

func checkKernel(e *exam) string {
	kernels := e.tally(func(h results.Host) string { return h.Kernel })
	e.agree(warn, "kernel-differs", "The kernel", kernels, "Boot every host into the same image. A host that missed a reboot often has other old parts too.")
	return kernels.String()
}

func checkLibraryPath(e *exam) string {
	paths := e.tally(func(h results.Host) string { return cmp.Or(h.Setup.LibraryPath, "unset") })
	e.agree(warn, "library-path-differs", "LD_LIBRARY_PATH", paths, "Ranks can load different libraries. Load the same modules on every host, in shells that are not interactive too.")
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
		e.report(fail, "mpi-missing", "Other hosts have "+libraries.groups()[0].value+". Install or mount it here too.", missing)
	case named:
		e.report(fail, "mpi-missing", "Give --mpi-library the libmpi.so of your MPI installation, or that installation's folder.", missing)
	case len(missing) > 0:
		e.add(info, "mpi-missing", e.names(), "No host has an MPI library, so MPI was not checked.",
			"If your jobs use MPI, load its module on the hosts or give --mpi-library.")
	}
	const advice = "All ranks of a job must load the same build. Install one MPI package everywhere, or load the same module."
	versions := e.tally(func(h results.Host) string { return h.Setup.MPIVersion })
	if e.agree(fail, "mpi-differs", "MPI", versions, advice); len(versions) < 2 {
		e.agree(warn, "mpi-differs", "The MPI library", libraries, advice)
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
		e.add(info, "mpi-hello", nil, "The MPI hello world was not run: "+strings.TrimSuffix(hello.Skipped, ".")+".", "")
	case hello.Error != "":
		e.add(fail, "mpi-hello", nil, "The MPI hello world failed: "+strings.TrimSuffix(hello.Error, ".")+".",
			"Mend any other finding first. 'mpibench run --path mpi' repeats this test.")
		return "failed"
	default:
		return fmt.Sprintf("%s of %s agreed on a sum", units.Count(hello.Ranks, "rank"), cmp.Or(hello.Version, "MPI"))
	}
	return ""
}

func checkProgram(e *exam) string {
	var name, seen string
	unusable, unchecked, copies := tally{}, tally{}, tally{}
	runtimes, libraries := newNeeds(), newNeeds()
	for _, h := range e.hosts {
		p := h.Setup.Program
		if p == nil {
			continue
		}
		name = p.Name
		if p.Problem != "" {
			unusable.add(h.Name, name+" "+p.Problem)
			continue
		}
		copies.add(h.Name, p.Digest)
		unchecked.add(h.Name, when(p.Unchecked != "", "what "+name+" needs was not checked: "+p.Unchecked))
		runtimes.add(h.Name, p.Runtimes)
		libraries.add(h.Name, p.Libraries)
		seen = fmt.Sprintf("%s (%s), and %s that it needs", name, p.Format, units.Count(len(p.Runtimes)+len(p.Libraries), "file"))
	}
	e.report(fail, "program-missing", "Build it for these hosts, and put it on a file system that all of them mount.", unusable)
	e.agree(fail, "program-differs", "The SHA-256 of "+name, copies, "Copy one build to every host.")
	e.report(fail, "runtime-missing", "Install it on every host, where jobs find it.", runtimes.missing)
	e.report(fail, "library-missing", "Install it, or load its module in the job. LD_LIBRARY_PATH here is that of a shell that is not interactive.", libraries.missing)
	e.agreeOnFiles("runtime-differs", runtimes.found)
	e.agreeOnFiles("library-differs", libraries.found)
	e.report(warn, "program-unchecked", "", unchecked)
	return cmp.Or(seen, name)
}

// needs is what the hosts have, and lack, of the files that a program needs.
type needs struct {
	found   tallies
	missing tally
}

func newNeeds() needs { return needs{tallies{}, tally{}} }

func (n needs) add(host string, files []results.File) {
	var problems []string
	for _, f := range files {
		if f.Problem != "" {
			problems = append(problems, f.Name+" "+f.Problem)
		} else {
			n.found.add(f.Name, host, describeFile(f))
		}
	}
	n.missing.add(host, some(problems, "; "))
}

// agreeOnFiles gives one finding for all the files that set the same hosts apart, as another system image does.
func (e *exam) agreeOnFiles(code string, files tallies) {
	var each exam
	also := map[string][]string{}
	for _, name := range files.subjects() {
		before := len(each.findings)
		each.agree(warn, code, name, files[name], "Install the same version on every host.")
		if len(each.findings) > before {
			key := strings.Join(each.findings[before].Hosts, " ")
			if also[key] = append(also[key], name); len(also[key]) > 1 {
				each.findings = each.findings[:before]
			}
		}
	}
	for _, f := range each.findings {
		if others := also[strings.Join(f.Hosts, " ")][1:]; len(others) > 0 {
			f.Message += " The same hosts differ in " + some(others, ", ") + "."
		}
		e.findings = append(e.findings, f)
	}
}
