package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/read/question"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/internal/render"
)

func init() { commands = append(commands, newAdviseCommand) }

func newAdviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "advise",
		Short: "Say whether RDMA pays off for an application",
		Long:  adviseHelp(),
		Example: `  mpibench advise
  mpibench advise --profile melt --standard eth --rdma ib --standard-price 2.40 --rdma-price 3.60
  mpibench advise --profile melt --standard eth --standard-purchase 9000 --rdma-purchase 11000
  mpibench advise --profile on-4 --profile on-8 --deadline 6h --standard-price 2.40 --rdma-price 3.60
  mpibench advise --show purchase >pool.yaml && mpibench advise --purchase pool.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("advise takes only flags; to ask about %q, put --profile before it", args[0])
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	var in question.Inputs
	flags.StringArrayVar(&in.Profiles, "profile", nil,
		"the `workload`; repeat it for the same job on other numbers of nodes (default: the example cfd-halo)")
	profiledOn := choiceFlag(cmd, "profiled-on", "", "where it ran, if not on the standard network",
		string(advise.Standard), string(advise.RDMA))
	flags.StringArrayVar(&in.RDMAProfiles, "rdma-profile", nil,
		"the same job's `profile` from RDMA nodes, to use in place of a prediction")
	flags.StringVar(&in.CountsFrom, "counts", "",
		"the same job's `profile` on more ranks, which may have shared CPUs, to project --profile to")
	flags.IntVar(&in.Nodes, "nodes", 0, "`number` of nodes for a profile that ran on one host, or that does not say")
	addNetworkFlags(flags, advise.Standard, &in.Standard)
	addNetworkFlags(flags, advise.RDMA, &in.RDMA)
	addCostFlags(flags, &in)
	purchase := flags.String("purchase", "",
		"YAML `file` with a mix of applications and the options to buy, in place of the flags above")
	show := flags.String("show", "", "print an `example` workload, or purchase, as YAML to start your own from")
	format, out := formatFlag(cmd, slices.Concat(documentFormats, []string{"html"})...), outFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.Changed("show") {
			text, err := question.Example(*show)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		}
		in.ProfiledOn = advise.Role(profiledOn.value)
		answer, err := askAdvice(flags, in, *purchase)
		if err != nil {
			return err
		}
		return presenter(cmd, format.value).Advice(answer, *out)
	}
	return cmd
}

func askAdvice(flags *pflag.FlagSet, in question.Inputs, purchase string) (answer render.Printout, err error) {
	if !flags.Changed("purchase") {
		advice, err := in.Answer()
		if err != nil {
			return answer, err
		}
		return render.Advice(advice), nil
	}
	flags.Visit(func(f *pflag.Flag) {
		if !slices.Contains([]string{"purchase", "format", "out"}, f.Name) {
			err = fmt.Errorf("--purchase takes the whole question from its file; leave out --%s", f.Name)
		}
	})
	if err != nil {
		return answer, err
	}
	decision, err := question.Decide(purchase)
	if err != nil {
		return answer, err
	}
	return render.Purchase(decision), nil
}

func addNetworkFlags(flags *pflag.FlagSet, role advise.Role, into *question.Source) {
	const usage = "`result`, reference, or rate and latency for %s (default: from the other result, or %s)"
	flags.StringVar(&into.Name, string(role), "", fmt.Sprintf(usage, role.Title(), advise.DefaultReference(role)))
	flags.StringVar(&into.Path, string(role)+"-path", "",
		fmt.Sprintf("`path` to take from the --%s result (default: mpi if it suits)", role))
}

func addCostFlags(flags *pflag.FlagSet, in *question.Inputs) {
	amount := func(into *float64, name, usage string) { positiveFlag(flags, into, name, usage, units.ParseAmount) }
	amount(&in.Standard.HourlyPrice, "standard-price", "`price` of a standard node for an hour, in any currency")
	amount(&in.RDMA.HourlyPrice, "rdma-price", "`price` of an RDMA node for an hour")
	parsedFlag(flags, &in.Prices.Licence, "licence-cost",
		"`cost` of licences, or whatever else is paid alike on both, for a node-hour", units.ParseAmount)
	amount(&in.Standard.Purchase, "standard-purchase", "`price` to buy a standard node, with its share of the network")
	amount(&in.RDMA.Purchase, "rdma-purchase", "`price` to buy an RDMA node, with its share of the network")
	amount(&in.Prices.LifetimeYears, "lifetime-years", "`years` that a bought node serves (default 5)")
	positiveFlag(flags, &in.Prices.Utilisation, "utilisation",
		"`share` of that time in which it runs jobs (default 80%)", units.ParseShare)
	amount(&in.CPUSpeed, "rdma-cpu-speed", "`ratio` of an RDMA node's compute speed to a standard node's (default 1)")
	positiveFlag(flags, &in.Deadline, "deadline",
		"longest `time` that the job may take, such as 6h", units.ParseDuration)
	british := strings.NewReplacer("license", "licence", "utilization", "utilisation")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(british.Replace(name))
	})
}

func adviseHelp() string {
	var references strings.Builder
	for _, r := range advise.References() {
		fmt.Fprintf(&references, "\n  %-16s%s", r.Name, r.Title)
	}
	return `Predict a job's run time and cost on a standard network and on RDMA, and find the price at which
the answer flips. With no flags it shows a worked example. With --purchase it weighs several options
for a mix of applications.

A workload is a folder from 'mpibench profile', an mpiP or IPM report, a YAML file, or an example:
  ` + strings.Join(workload.Examples(), ", ") + `

A network is a result, another tool's output, a line rate and a latency such as 25Gbit/s,20us, or a
published reference:` + references.String()
}
