package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/collect/survey"
	"github.com/mpibench/mpibench/internal/render"
)

func init() { commands = append(commands, newFabricCommand) }

func newFabricCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fabric",
		Short: "Show this host's network hardware, and which of it a run would use",
		Example: `  mpibench fabric
  mpibench fabric --sysfs sosreport-n5 --format json`,
		Args: cobra.NoArgs,
	}
	var request survey.Request
	format, flags := formatFlag(cmd, documentFormats...), cmd.Flags()
	flags.StringVar(&request.Tree, "sysfs", "", "read the sys tree saved in this `folder`, in place of this host's")
	flags.StringVar(&request.Device, "device", "", "show what a run would do with this RDMA device, as `NAME[:PORT]`")
	flags.StringVar(&request.Network.Interface, "interface", "",
		"show what a run would do with this interface: a `name or subnet`")
	flags.StringSliceVar(&request.Network.ExcludedDevices, "exclude-device", nil,
		"RDMA `devices` to leave alone, each NAME[:PORT]")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		request.Saved = flags.Changed("sysfs")
		s, err := request.Take()
		if err != nil {
			return err
		}
		return errors.Join(render.Fabric(s).Write(cmd.OutOrStdout(), format.value), request.Unmet(s))
	}
	return cmd
}
