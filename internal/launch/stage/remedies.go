package stage

import (
	"fmt"
	"regexp"
)

const otherLibc = "build mpibench on the oldest system, or with CGO_ENABLED=0, which leaves out rdma and mpi"

// What the dynamic loader prints when it cannot run the binary.
const (
	oldLibc     = `GLIBC_[\d.]+' not found`
	missingLibc = `error while loading shared libraries|=> not found|symbol not found|` +
		`mpibench\S*: (not found|No such file|cannot execute: required)`
	// LoaderFailure is a pattern for either.
	LoaderFailure = oldLibc + "|" + missingLibc
)

// remedies turn what ssh and the loader print into a next step. The first that matches is used.
var remedies = []struct {
	sign   *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(oldLibc), "its C library is older than this build needs; " + otherLibc},
	{regexp.MustCompile(missingLibc), "it lacks the C library that this build needs; " + otherLibc},
	{regexp.MustCompile(`Host key verification failed`), "its key is unknown or has changed; log in to it once by hand"},
	{regexp.MustCompile(`Permission denied \(`), "ssh must get in with no prompt; use a key or an agent"},
	{regexp.MustCompile(`Connection refused`), "no ssh server listens there; see --remote-shell and --launcher"},
	{regexp.MustCompile(`No space left on device|quota exceeded`), "no room for a copy of mpibench; set TMPDIR there"},
}

// WithRemedy adds the remedy for a known failure to start.
func WithRemedy(err error) error {
	if err == nil {
		return nil
	}
	for _, known := range remedies {
		if known.sign.MatchString(err.Error()) {
			return fmt.Errorf("%w (%s)", err, known.remedy)
		}
	}
	return err
}
