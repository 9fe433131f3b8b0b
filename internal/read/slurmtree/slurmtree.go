// Package slurmtree reads Slurm's topology.conf, and the like lines of "scontrol show topology".
package slurmtree

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/results"
)

const (
	maxFileBytes = 16 << 20
	maxFiles     = 64
	maxNames     = 1 << 20
)

// ErrNoSwitches is the error for a file that describes no tree, as one for topology/block does not.
var ErrNoSwitches = errors.New("it has no SwitchName line; give the topology.conf of Slurm's topology/tree plugin")

var setting = regexp.MustCompile(`(\w+)\s*=\s*("[^"]*"|(?:\S*,\s+)*\S*)`)

type reader struct {
	switches     []results.SlurmSwitch
	listed       map[string]bool
	files, names int
}

// Read returns the switches of a file, and of those that it includes.
func Read(path string) ([]results.SlurmSwitch, error) {
	r := reader{listed: map[string]bool{}}
	if err := r.readFile(path); err != nil {
		return nil, err
	}
	if len(r.switches) == 0 {
		return nil, fmt.Errorf("%s: %w", path, ErrNoSwitches)
	}
	return r.switches, nil
}

func (r *reader) readFile(path string) error {
	r.files++
	if r.files > maxFiles {
		return fmt.Errorf("over %d files are included; check whether one includes itself", maxFiles)
	}
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return err
	}
	var whole strings.Builder
	number := 0
	for line := range strings.Lines(string(text) + "\n\n") {
		number++
		line, _, _ = strings.Cut(line, "#")
		line, continues := strings.CutSuffix(strings.TrimSpace(line), `\`)
		whole.WriteString(line)
		if continues {
			continue
		}
		if err := r.readLine(whole.String(), filepath.Dir(path)); err != nil {
			return fmt.Errorf("%s, line %d: %w", path, number, err)
		}
		whole.Reset()
	}
	return nil
}

func (r *reader) readLine(line, folder string) error {
	if words := strings.Fields(line); len(words) == 2 && strings.EqualFold(words[0], "include") {
		if filepath.IsAbs(words[1]) {
			return r.readFile(words[1])
		}
		return r.readFile(filepath.Join(folder, words[1]))
	}
	values := map[string]string{}
	for _, m := range setting.FindAllStringSubmatch(line, -1) {
		values[strings.ToLower(m[1])] = strings.Trim(m[2], `"`)
	}
	name, children := values["switchname"], values["switches"]
	switch {
	case name == "" && (values["blockname"] != "" || values["nodes"]+children == ""):
		return nil
	case name == "":
		return errors.New("it lists nodes or switches, and has no SwitchName")
	case r.listed[name]:
		return fmt.Errorf("the switch %.60q is listed twice", name)
	case values["nodes"]+children == "":
		return fmt.Errorf("the switch %.60q has neither Nodes nor Switches", name)
	}
	r.listed[name] = true
	s := results.SlurmSwitch{Name: name}
	var err error
	if children != "" && children != "(null)" { // scontrol also lists all the nodes below such a switch
		s.Switches, err = r.expand(children)
	} else if values["nodes"] != "(null)" {
		s.Nodes, err = r.expand(values["nodes"])
	}
	r.switches = append(r.switches, s)
	return err
}

func (r *reader) expand(list string) ([]string, error) {
	hosts, err := hostlist.Parse(list)
	r.names += len(hosts)
	if r.names > maxNames {
		return nil, fmt.Errorf("over %d nodes and switches are listed", maxNames)
	}
	return hostlist.Names(hosts), err
}
