package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/yamlfile"
	"github.com/mpibench/mpibench/internal/settings"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// placeKeys say where to run, which is no part of a scenario.
var placeKeys = []string{"hosts", "hostfile", "launcher", "interface", "port-range", "out"}

// withDefaults fills in the settings that every plan must have.
func withDefaults(plan results.Plan) results.Plan {
	plan.Repeats = cmp.Or(plan.Repeats, 3)
	plan.Budget = cmp.Or(plan.Budget, time.Minute)
	plan.Timeout = cmp.Or(plan.Timeout, 10*time.Second)
	return plan
}

func parse(name string, text []byte) (results.Plan, error) {
	s := scenario{Plan: withDefaults(results.Plan{Scenario: name})}
	err := s.read(text)
	if at, ok := errors.AsType[yamlfile.LineError](err); ok {
		return results.Plan{}, fmt.Errorf("%s:%d: %w", name, at.Line, at.Err)
	} else if err != nil {
		return results.Plan{}, fmt.Errorf("%s: %w", name, err)
	}
	return s.Plan, nil
}

// scenario is a plan that is being read.
type scenario struct {
	results.Plan
	// sizes are for the probes that have none of their own.
	sizes  settings.Sizes
	probes *yamlfile.Node
}

func (s *scenario) read(text []byte) error {
	root, err := yamlfile.Parse(text)
	if err != nil {
		return err
	}
	if root.Fields == nil {
		return root.Errorf("a scenario is lines of KEY: VALUE; 'mpibench scenarios quick' prints one to start from")
	}
	seen := map[string]int{}
	for _, f := range root.Fields {
		key, err := resolveKey(f.Key.Text)
		if err != nil {
			return f.Key.Errorf("%w", err)
		}
		if line, again := seen[key]; again {
			return f.Key.Errorf("%s is already set on line %d; keep one", key, line)
		}
		seen[key] = f.Key.Line
		if err := s.set(key, f.Value); err != nil {
			return err
		}
	}
	if s.probes == nil {
		return errors.New("the scenario has no probes; add a line such as \"probes: [latency, bandwidth]\"")
	}
	if err := s.readProbes(*s.probes); err != nil {
		return err
	}
	return settings.Validate(&s.Plan)
}

// resolveKey also takes a key as its flag spells it.
func resolveKey(text string) (string, error) {
	word := suggest.Tidy(text)
	if slices.Contains(placeKeys, word) {
		return "", fmt.Errorf("a scenario does not say where to run; give --%s on the command line", word)
	}
	keys := []string{"format-version", "name", "description", "probes", "sizes"}
	for _, setting := range settings.All {
		keys = append(keys, setting.Key)
	}
	if slices.Contains(keys, word+"s") {
		return word + "s", nil
	}
	return suggest.Choose("key", text, keys)
}

func (s *scenario) set(key string, value yamlfile.Node) error {
	switch key {
	case "description":
		return nil
	case "name":
		return value.Use(key, false, func(text string) error { s.Scenario = text; return nil })
	case "format-version":
		return value.Use(key, false, func(text string) error {
			if text != "1" {
				return fmt.Errorf("this mpibench reads version 1, not %q; use a newer mpibench", text)
			}
			return nil
		})
	case "probes":
		s.probes = &value
		return nil
	case "sizes":
		return readSizes(value, &s.sizes)
	}
	setting := settings.All[slices.IndexFunc(settings.All, func(s settings.Setting) bool { return s.Key == key })]
	return value.Use(key, setting.List, func(text string) error { return setting.Set(&s.Plan, text) })
}

func readSizes(value yamlfile.Node, into *settings.Sizes) error {
	return value.Use("sizes", true, func(text string) (err error) {
		*into, err = settings.ParseSizes(text)
		return err
	})
}

// readProbes takes names, and NAME: SIZES, in a list or as a mapping.
func (s *scenario) readProbes(probes yamlfile.Node) error {
	items := probes.Items
	if items == nil {
		items = []yamlfile.Node{probes}
	}
	for _, item := range items {
		fields := item.Fields
		if fields == nil {
			fields = []yamlfile.Field{{Key: item}}
		}
		for _, f := range fields {
			if err := s.addProbes(f.Key, f.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

// addProbes takes the probes' sizes, or a mapping with the keys sizes and rewritten.
func (s *scenario) addProbes(key, value yamlfile.Node) error {
	names, err := settings.Probes(key.Text)
	if err != nil {
		return key.Errorf("probes: %w", err)
	}
	lists := map[string]yamlfile.Node{}
	if value.Fields == nil {
		lists["sizes"] = value
	}
	for _, f := range value.Fields {
		name, err := suggest.Choose("key of a probe", f.Key.Text, []string{"sizes", "rewritten"})
		if err != nil {
			return f.Key.Errorf("%w", err)
		}
		if _, again := lists[name]; again {
			return f.Key.Errorf("%s is already set for this probe; keep one", name)
		}
		lists[name] = f.Value
	}
	for _, name := range names {
		if slices.ContainsFunc(s.Probes, func(other results.Sweep) bool { return other.Probe == name }) {
			return key.Errorf("%s is listed twice; give all its sizes in one place", name)
		}
		sweep := results.Sweep{Probe: name}
		sweep.Sizes, err = s.sizesFor(name, key, lists["sizes"])
		if info, _ := probes.Describe(name); err == nil && info.SizeStep > 0 && !lists["rewritten"].Empty() {
			sweep.Rewritten, err = s.sizesFor(name, key, lists["rewritten"])
		}
		if err != nil {
			return err
		}
		if err := settings.Runnable(name, s.Paths); err != nil {
			return key.Errorf("%w", err)
		}
		s.Probes = append(s.Probes, sweep)
	}
	return nil
}

// sizesFor reads a probe's list of sizes. An empty list stands for the scenario's own.
func (s *scenario) sizesFor(probe string, key, list yamlfile.Node) ([]int, error) {
	sizes := s.sizes
	if !list.Empty() {
		if err := readSizes(list, &sizes); err != nil {
			return nil, err
		}
		if err := sizes.Misfit(probe); err != nil {
			return nil, key.Errorf("%w", err)
		}
	}
	sweep, err := sizes.Sweep(probe)
	if err != nil {
		return nil, key.Errorf("%w", err)
	}
	return sweep.Sizes, nil
}
