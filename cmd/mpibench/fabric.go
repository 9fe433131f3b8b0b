package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/internal/transport/rdma"
	"github.com/mpibench/mpibench/results"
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
	var network results.Network
	format := formatFlag(cmd, documentFormats...)
	tree := cmd.Flags().String("sysfs", "", "read the sys tree saved in this `folder`, in place of this host's")
	device := cmd.Flags().String("device", "", "show what a run would do with this RDMA device, as `NAME[:PORT]`")
	cmd.Flags().StringVar(&network.Interface, "interface", "", "show what a run would do with this interface: a `name or subnet`")
	cmd.Flags().StringSliceVar(&network.ExcludedDevices, "exclude-device", nil, "RDMA `devices` to leave alone, each NAME[:PORT]")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		saved := cmd.Flags().Changed("sysfs")
		host, err := readHost(saved, *tree, network.ExcludedDevices)
		if err != nil {
			return err
		}
		s := surveyHost(host, saved, *device, network)
		if err := printDocument(cmd.OutOrStdout(), format.value, view.Fabric(s), s, view.FabricRows(host)); err != nil {
			return err
		}
		// What was asked for by name and cannot be had fails here, as it would in a run.
		switch {
		case host.InterfacesError != "":
			return errors.New("the interfaces could not be read: " + host.InterfacesError)
		case *device != "" && s.RDMA == nil:
			return errors.New(s.RDMAProblem)
		case network.Interface != "" && s.TCP == nil && !saved:
			return errors.New(s.TCPProblem)
		}
		return nil
	}
	return cmd
}

func readHost(saved bool, tree string, excluded []string) (results.Host, error) {
	if saved {
		host, err := fabric.ReadTree(tree, excluded)
		if err != nil {
			return host, fmt.Errorf("--sysfs: %w", err)
		}
		return host, nil
	}
	if runtime.GOOS != "linux" {
		return results.Host{}, errors.New("only a Linux host can be read; give --sysfs a tree that was saved on one")
	}
	return fabric.Inventory(excluded), nil
}

func surveyHost(host results.Host, saved bool, device string, network results.Network) view.Survey {
	s := view.Survey{Host: host, Active: activeFabric(host, nil)}
	if tcp, err := fabric.Preferred(host, network.Interface); err == nil {
		s.TCP = &tcp
	} else if s.TCPProblem = err.Error(); saved {
		s.TCPProblem = "a saved tree has no IP addresses to choose by"
	}
	choices, err := fabric.ChooseRDMA([]results.Host{host}, []string{device}, network)
	if err == nil {
		s.Active = activeFabric(host, &choices[0])
		if !saved {
			err = rdma.Available()
		}
	}
	if err != nil {
		s.RDMAProblem = err.Error()
	} else {
		s.RDMA = &choices[0]
	}
	return s
}

// activeFabric names the kind of the chosen port. Without one it names a fabric that only MPI
// can use, or else plain Ethernet.
func activeFabric(host results.Host, chosen *results.RDMAChoice) string {
	for _, p := range host.RDMAPorts {
		isChosen := chosen != nil && p.Name() == chosen.Name()
		switch {
		case isChosen && p.Kind == results.PortSoftware:
			return "software " + p.Emulates
		case isChosen, chosen == nil && p.State == results.PortActive &&
			slices.Contains([]string{results.PortEFA, results.PortIWARP, results.PortUSNIC}, p.Kind):
			return p.Kind
		}
	}
	for _, f := range host.Interfaces {
		if f.State == results.InterfaceUp && f.Kind != "loopback" && f.Kind != "ipoib" {
			return "Ethernet"
		}
	}
	return ""
}
