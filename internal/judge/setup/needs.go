package setup

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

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
		seen = fmt.Sprintf("%s (%s), and %s that it needs", name, p.Format,
			units.Count(len(p.Runtimes)+len(p.Libraries), "file"))
	}
	e.report(fail, "program-missing", "Build it for these hosts, and put it on a file system that all of them mount.",
		unusable)
	e.reportDifferences(fail, "program-differs", "The SHA-256 of "+name, copies, "Copy one build to every host.")
	e.report(fail, "runtime-missing", "Install it on every host, where jobs find it.", runtimes.missing)
	e.report(fail, "library-missing",
		"Install it, or load its module in the job. LD_LIBRARY_PATH here is that of a shell that is not interactive.",
		libraries.missing)
	e.compareFiles("runtime-differs", runtimes.found)
	e.compareFiles("library-differs", libraries.found)
	e.report(warn, "program-unchecked", "", unchecked)
	return cmp.Or(seen, name)
}

// needs records which hosts have each file that a program needs, and which lack some.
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
	n.missing.add(host, joinFirst(problems, "; "))
}

// compareFiles gives one finding to all the files that differ on the same hosts, as they do under another system image.
func (e *exam) compareFiles(code string, files tallies) {
	var each exam
	also := map[string][]string{}
	for _, name := range files.subjects() {
		before := len(each.findings)
		each.reportDifferences(warn, code, name, files[name], "Install the same version on every host.")
		if len(each.findings) > before {
			key := strings.Join(each.findings[before].Hosts, " ")
			also[key] = append(also[key], name)
			if len(also[key]) > 1 {
				each.findings = each.findings[:before]
			}
		}
	}
	for _, f := range each.findings {
		if others := also[strings.Join(f.Hosts, " ")][1:]; len(others) > 0 {
			f.Message += " The same hosts differ in " + joinFirst(others, ", ") + "."
		}
		e.findings = append(e.findings, f)
	}
}
