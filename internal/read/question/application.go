package question

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/base/yamlfile"
	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/read"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// readApplication needs the options to have been read. A lone application needs no share.
func (p *purchaseReader) readApplication(item yamlfile.Node, lone bool) error {
	app := advise.Application{Share: 1, ProfiledOn: p.Offers[0].Network}
	var runs yamlfile.Node
	k := yamlfile.Keys{}
	yamlfile.Value(k, "name", &app.Name, yamlfile.Text)
	yamlfile.Value(k, "share", &app.Share, aboveZero(units.ParseShare))
	yamlfile.Value(k, "nodes", &app.Nodes, parseCount)
	yamlfile.Value(k, "profile", &app.Job, p.loadWorkload)
	yamlfile.Value(k, "counts", &app.Counts, p.loadWorkload)
	yamlfile.Value(k, "profiled-on", &app.ProfiledOn, p.optionOrNetwork)
	k.Keep("runs", &runs)
	given, err := k.Read(item, "an application", purchaseHint)
	switch {
	case err != nil:
		return err
	case !given["profile"] || !given["share"] && !lone:
		return item.Errorf("an application needs profile and share")
	case app.Job.Nodes <= 1 && app.Counts == nil && (app.Nodes == 1 || app.Nodes > app.Job.Ranks):
		return item.Errorf("nodes must be from 2 to %d, the ranks of %s", app.Job.Ranks, app.Job.Source)
	}
	app.Name = cmp.Or(app.Name, app.Job.Name)
	if slices.ContainsFunc(p.Applications, func(a advise.Application) bool { return a.Name == app.Name }) {
		return item.Errorf("two applications are named %s; give each a name of its own", app.Name)
	}
	spreadOver := app.Nodes
	if app.Job.Nodes > 1 || app.Counts != nil {
		spreadOver = 0
	}
	if err := app.Job.Place(spreadOver); err != nil {
		return item.Errorf("%w", err)
	}
	app.Runs, err = p.readRuns(runs, app.Job.Nodes)
	p.Applications = append(p.Applications, app)
	return err
}

func (p *purchaseReader) readRuns(n yamlfile.Node, nodes int) (map[string]*workload.Workload, error) {
	if n.Fields == nil && !n.Empty() {
		return nil, n.Errorf("runs gives a profile for an option's name, as in: runs: {%s: FOLDER}", p.Offers[1].Name)
	}
	runs := map[string]*workload.Workload{}
	for _, f := range n.Fields {
		i := p.option(f.Key.Text)
		if i < 0 {
			return nil, f.Key.Errorf("runs: no option is named %s", f.Key.Text)
		}
		err := f.Value.Use("runs", false, func(name string) error {
			run, err := p.loadWorkload(name)
			if err == nil && run.Nodes == 0 {
				err = run.Place(nodes)
			}
			runs[p.Offers[i].Name] = run
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// locate returns where a name in the file points, and whether anything is there.
func (p *purchaseReader) locate(name string) (path string, exists bool) {
	path = name
	if !filepath.IsAbs(name) {
		path = filepath.Join(p.folder, name)
	}
	file, _ := workload.SplitJob(path)
	_, err := os.Stat(file)
	return path, err == nil
}

func (p *purchaseReader) loadWorkload(name string) (*workload.Workload, error) {
	path, exists := p.locate(name)
	if exists {
		return workload.Load(path)
	}
	w, err := workload.Example(name)
	if err != nil {
		return nil, fmt.Errorf("%s does not exist, and %w", path, err)
	}
	return w, nil
}

func (p *purchaseReader) optionOrNetwork(name string) (*advise.Network, error) {
	if i := p.option(name); i >= 0 {
		return p.Offers[i].Network, nil
	}
	network, err := p.loadNetwork(name, "")
	if err != nil {
		return nil, fmt.Errorf("no option has this name; %w", err)
	}
	return network, nil
}

func (p *purchaseReader) loadNetwork(name, path string) (*advise.Network, error) {
	file, exists := p.locate(name)
	if exists {
		result, err := read.Result(file)
		if err != nil {
			return nil, err
		}
		return advise.FromPath(result, results.Path(strings.ToLower(path)))
	}
	if path != "" {
		return nil, errors.New("path picks a path in a result, and " + file + " does not exist")
	}
	network, err := advise.FromName(name)
	if err != nil {
		return nil, fmt.Errorf("%s does not exist, and %w", file, err)
	}
	return network, nil
}
