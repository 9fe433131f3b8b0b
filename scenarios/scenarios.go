// Package scenarios says what to measure, and measures it. Load reads a scenario file or a built-in scenario
// into a plan, and Run carries a plan out on the hosts.
package scenarios

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/results"
)

const maxFileBytes = 64 << 10

//go:embed *.yaml
var builtIn embed.FS

// Names lists the built-in scenarios. The first is the default.
func Names() []string { return []string{"quick", "full", "regression"} }

// Source returns the YAML text of a built-in scenario.
func Source(name string) (string, error) {
	name, err := suggest.Choose("built-in scenario", name, Names())
	if err != nil {
		return "", err
	}
	text, err := builtIn.ReadFile(name + ".yaml")
	return string(text), err
}

// Load returns the plan of a built-in scenario, or else of a file. Empty text means the default.
// To read a file that has the name of a built-in scenario, write ./NAME.
func Load(nameOrPath string) (results.Plan, error) {
	if nameOrPath == "" {
		nameOrPath = Names()[0]
	}
	text, unknown := Source(nameOrPath)
	if unknown == nil {
		return parse(suggest.Tidy(nameOrPath), []byte(text))
	}
	info, err := os.Stat(nameOrPath)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && strings.ContainsAny(nameOrPath, `./\`):
		return results.Plan{}, fmt.Errorf("the scenario file %s does not exist; "+
			"'mpibench scenarios' lists the built-in ones", nameOrPath)
	case missing:
		return results.Plan{}, fmt.Errorf("no file has that name, and %w", unknown)
	case err == nil && info.IsDir():
		return results.Plan{}, fmt.Errorf("%s is a folder; give a YAML file, or one of %s",
			nameOrPath, strings.Join(Names(), ", "))
	}
	data, err := textfile.Read(nameOrPath, maxFileBytes)
	if err != nil {
		return results.Plan{}, err
	}
	if slices.Contains(data, 0) {
		return results.Plan{}, fmt.Errorf("%s is not a text file; a scenario is YAML", nameOrPath)
	}
	return parse(nameOrPath, data)
}
