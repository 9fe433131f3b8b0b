package workload

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/internal/store"
)

const maxFileBytes = 1 << 30

//go:embed examples
var examples embed.FS

// Examples names the built-in workloads.
func Examples() []string {
	return []string{"cfd-halo", "fem-solve", "fft-transpose", "gradient-allreduce", "loosely-coupled"}
}

// ExampleSource returns the YAML text of a built-in workload.
func ExampleSource(name string) ([]byte, error) {
	name, err := suggest.Choose("example workload", name, Examples())
	if err != nil {
		return nil, err
	}
	return examples.ReadFile("examples/" + name + ".yaml")
}

// Example returns a built-in workload.
func Example(name string) (*Workload, error) {
	text, err := ExampleSource(name)
	if err != nil {
		return nil, err
	}
	w, err := Read("the example "+suggest.Tidy(name), text)
	if err != nil {
		return nil, err
	}
	w.Origin = Assumed
	return w, nil
}

// Load reads a profile's folder or any file that Read knows. Where no such path exists, it may name an example.
// FILE#2 is the second job of a file that holds several.
func Load(name string) (*Workload, error) {
	path, job := SplitJob(name)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		w, err := Example(path)
		if err != nil {
			return nil, fmt.Errorf("%s does not exist, and %w", path, err)
		}
		return w, nil
	}
	file := path
	if err == nil && info.IsDir() {
		file = store.Folder(path).Path(store.ResultFile)
	}
	data, err := textfile.Read(file, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no %s; give the folder that 'mpibench profile --out' named", path, store.ResultFile)
	} else if err != nil {
		return nil, err
	}
	if data, err = chooseJob(path, data, job); err != nil {
		return nil, err
	}
	return readOne(name, data)
}

// formats are tried in order. Reports may sit amid a job's other output.
var formats = []struct {
	mark *regexp.Regexp
	read func(source string, data []byte) (*Workload, error)
}{
	{regexp.MustCompile(`(?s)^\s*\{\s*".*?"kind"\s*:`), readProfile},
	{regexp.MustCompile(`<ipm_job_profile`), readIPMLog},
	{regexp.MustCompile(`@ mpiP|@--- MPI Time`), readMpiP},
	{regexp.MustCompile(`##IPMv?\d`), readIPMBanner},
}

// Read tells a workload's format from its contents. It refuses data that holds several jobs.
func Read(source string, data []byte) (*Workload, error) {
	data, err := chooseJob(source, data, 0)
	if err != nil {
		return nil, err
	}
	return readOne(source, data)
}

func readOne(source string, data []byte) (*Workload, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf("%s is empty; if it is a profile, its program is still running or was killed", source)
	}
	read := readYAML
	for _, format := range formats {
		if format.mark.Match(data) {
			read = format.read
			break
		}
	}
	w, err := read(source, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if w.Ranks < 2 {
		return nil, fmt.Errorf("%s is of a job with one rank, which sends nothing over any network; "+
			"profile it with 2 or more, on the nodes that you would use", source)
	}
	w.Name = cmp.Or(strings.TrimSpace(w.Name), "the application")
	return w, nil
}
