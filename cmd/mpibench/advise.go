package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newAdviseCommand) }

type adviseFlags struct {
	profiles, rdmaProfiles []string
	nodes                  int
	profiledOn             *choice
	networks, paths        map[advise.Role]*string
	*priceFlags
}

func newAdviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "advise",
		Short: "Say whether RDMA pays off for an application",
		Long:  adviseHelp(),
		Example: `  mpibench advise
  mpibench advise --profile melt --standard eth --rdma ib --standard-price 2.40 --rdma-price 3.60
  mpibench advise --profile melt --standard eth --standard-purchase 9000 --rdma-purchase 11000
  mpibench advise --profile on-4 --profile on-8 --deadline 6h --standard-price 2.40 --rdma-price 3.60`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("advise takes only flags; to ask about %q, put --profile before it", args[0])
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f := adviseFlags{networks: map[advise.Role]*string{}, paths: map[advise.Role]*string{}}
	flags.StringArrayVar(&f.profiles, "profile", nil, "the `workload`; repeat it for the same job on other numbers of nodes (default: the example cfd-halo)")
	f.profiledOn = choiceFlag(cmd, "profiled-on", "", "where it ran, if not on the standard network", string(advise.Standard), string(advise.RDMA))
	flags.StringArrayVar(&f.rdmaProfiles, "rdma-profile", nil, "the same job's `profile` from RDMA nodes, to use in place of a prediction")
	flags.IntVar(&f.nodes, "nodes", 0, "`number` of nodes for a profile that ran on one host, or that does not say")
	for _, role := range []advise.Role{advise.Standard, advise.RDMA} {
		f.networks[role] = flags.String(string(role), "", fmt.Sprintf("`result` or reference for %s (default: from the other result, or %s)", role.Title(), advise.DefaultReference(role)))
		f.paths[role] = flags.String(string(role)+"-path", "", fmt.Sprintf("`path` to take from the --%s result (default: mpi if it suits)", role))
	}
	f.priceFlags = addPriceFlags(cmd)
	show := flags.String("show", "", "print an `example` workload as YAML, to start your own from")
	format, out := formatFlag(cmd, slices.Concat(documentFormats, []string{"html"})...), outFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.Changed("show") {
			text, err := workload.ExampleSource(*show)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		}
		question, err := f.question()
		if err != nil {
			return err
		}
		advice, err := question.Answer()
		if err != nil {
			return err
		}
		return presentAdvice(cmd, advice, format.value, *out)
	}
	return cmd
}

func adviseHelp() string {
	var references strings.Builder
	for _, r := range advise.References() {
		fmt.Fprintf(&references, "\n  %-16s%s", r.Name, r.Title)
	}
	return `Predict a job's run time and cost on a standard network and on RDMA, and find the price at which
the answer flips. With no flags it shows a worked example.

A workload is a folder from 'mpibench profile', an mpiP or IPM report, a YAML file, or an example:
  ` + strings.Join(workload.Examples(), ", ") + `

A network is a result, another tool's output, or a published reference:` + references.String()
}

func (f adviseFlags) question() (q advise.Question, err error) {
	q = advise.Question{ProfiledOn: advise.Role(f.profiledOn.value), CPUSpeed: f.cpuSpeed, Deadline: f.deadline}
	if q.Prices, err = f.prices(); err != nil {
		return q, err
	}
	if len(f.profiles) == 0 {
		f.profiles = workload.Examples()[:1]
	}
	if q.Workloads, err = loadWorkloads(f.profiles, f.nodes); err != nil {
		return q, err
	}
	if q.OnRDMA, err = loadWorkloads(f.rdmaProfiles, f.nodes); err != nil {
		return q, err
	}
	if q.Standard, err = f.network(advise.Standard, advise.RDMA); err != nil {
		return q, err
	}
	q.RDMA, err = f.network(advise.RDMA, advise.Standard)
	return q, err
}

func loadWorkloads(paths []string, nodes int) (all []*workload.Workload, err error) {
	for _, path := range paths {
		w, err := workload.Load(path)
		if err == nil {
			err = w.Place(nodes)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

// network resolves one role. Left open, it comes from the other role's result if that measured it.
func (f adviseFlags) network(role, other advise.Role) (*advise.Network, error) {
	name, path := *f.networks[role], results.Path(strings.ToLower(*f.paths[role]))
	borrowed := name == ""
	if borrowed {
		name = *f.networks[other]
	}
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		if path != "" {
			return nil, fmt.Errorf("--%s-path picks a path in a result, and --%s names none that exists", role, role)
		}
		if borrowed {
			name = advise.DefaultReference(role)
		}
		network, err := advise.FromReference(name)
		if err != nil {
			return nil, fmt.Errorf("--%s: %s does not exist, and %w", role, name, err)
		}
		return network, nil
	}
	result, err := loadResult(name)
	if err != nil {
		return nil, err
	}
	if !borrowed || path != "" {
		return advise.FromResult(result, role, path)
	}
	if network, ok := advise.Genuine(result, role); ok {
		return network, nil
	}
	return advise.FromReference(advise.DefaultReference(role))
}

func presentAdvice(cmd *cobra.Command, advice *advise.Advice, format, path string) error {
	document := view.Advice(advice)
	write := func(w io.Writer, format string) error {
		if format == "html" {
			return document.WriteHTML(w)
		}
		return printDocument(w, format, document, advice, view.AdviceRows(advice))
	}
	notes := newProgress(cmd.ErrOrStderr())
	out := store.New(path, notes.note)
	defer out.Close()
	if err := out.Begin(); err != nil {
		if path != "" {
			return err
		}
		notes.note("mpibench: not saved: " + err.Error()) // advice can be had again at no cost
		out = nil
	}
	record := store.RecordFunc(func(w io.Writer) error { return write(w, "json") })
	return out.Finish(record, document.Save, func() error { return write(cmd.OutOrStdout(), format) })
}
