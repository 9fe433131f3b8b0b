package main

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/collect/survey"
	"github.com/mpibench/mpibench/internal/render"
)

func init() { commands = append(commands, newFabricCommand) }

func newFabricCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fabric",
		Short: "Show this host's network hardware, and which of it a run would use",
		Example: `  mpibench fabric
  mpibench fabric --sysfs sosreport-n5 --format json
  sudo mpibench fabric --switches
  mpibench fabric --ibnetdiscover subnet.txt --format html > subnet.html`,
		Args: cobra.NoArgs,
	}
	var request survey.Request
	format, flags := formatFlag(cmd, append(slices.Clone(documentFormats), "html")...), cmd.Flags()
	flags.StringVar(&request.Tree, "sysfs", "", "read the sys tree saved in this `folder`, in place of this host's")
	flags.StringVar(&request.Device, "device", "", "show what a run would do with this RDMA device, as `NAME[:PORT]`")
	flags.StringVar(&request.Network.Interface, "interface", "",
		"show what a run would do with this interface: a `name or subnet`")
	flags.StringSliceVar(&request.Network.ExcludedDevices, "exclude-device", nil,
		"RDMA `devices` to leave alone, each NAME[:PORT]")
	request.Switches.AddFlags(flags)
	request.Watch, request.Timeout = 2*time.Second, time.Minute
	parsedFlag(flags, &request.Watch, "watch", "`time` for which --switches watches the error counters (default 2s)",
		units.ParseDuration)
	positiveFlag(flags, &request.Timeout, "timeout", "`time` for each query of --switches (default 1m)", units.ParseDuration)
	cmd.MarkFlagsMutuallyExclusive("switches", "ibnetdiscover")
	cmd.MarkFlagsMutuallyExclusive("switches", "sysfs")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		request.Saved = flags.Changed("sysfs")
		s, err := request.Take(cmd.Context())
		if err != nil {
			return err
		}
		err = errors.Join(render.Fabric(s).Write(cmd.OutOrStdout(), format.value), request.Unmet(s))
		if err == nil && survey.HasBadSwitches(s) {
			return exitError{code: exitFault}
		}
		return err
	}
	return cmd
}
