package spec

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
)

// The entries are a file's form, with every value as text that Parse reads.
type (
	fileEntry struct {
		FormatVersion int          `yaml:"format-version"`
		Groups        []groupEntry `yaml:"groups"`
	}
	groupEntry struct {
		Name  string       `yaml:"name"`
		Hosts string       `yaml:"hosts,omitempty"`
		Ports []portsEntry `yaml:"ports"`
	}
	portsEntry struct {
		Name         string   `yaml:"name"`
		Rate         string   `yaml:"rate,omitempty"`
		MTU          int      `yaml:"mtu,omitempty"`
		Firmware     []string `yaml:"firmware,omitempty"`
		PCIe         string   `yaml:"pcie,omitempty"`
		MinBandwidth string   `yaml:"min-bandwidth,omitempty"`
		MaxLatency   string   `yaml:"max-latency,omitempty"`
		Tolerance    string   `yaml:"tolerance,omitempty"`
	}
)

const waiverExample = `# To accept a known fault, add a waiver:
# waivers:
#   - code: firmware-differs
#     hosts: n17
#     reason: the vendor will flash it
#     until: 2030-01-31
`

// Write writes a file of these groups, under a comment, for the user to edit.
func Write(w io.Writer, comment string, groups []Group) error {
	file := fileEntry{FormatVersion: 1}
	for _, group := range groups {
		entry := groupEntry{Name: group.Name, Hosts: group.Hosts.String()}
		for _, ports := range group.Ports {
			entry.Ports = append(entry.Ports, ports.entry())
		}
		file.Groups = append(file.Groups, entry)
	}
	text, err := yaml.MarshalWithOptions(file, yaml.IndentSequence(true))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "# %s\n%s%s", strings.ReplaceAll(comment, "\n", "\n# "), text, waiverExample)
	return err
}

func (p Ports) entry() portsEntry {
	entry := portsEntry{Name: CompactPorts(p.Names), MTU: p.MTU, Firmware: p.Firmware, PCIe: p.PCIe.String()}
	if p.RateMbit > 0 {
		entry.Rate = exactRate(float64(p.RateMbit))
	}
	if p.MinBandwidthMbit > 0 {
		entry.MinBandwidth = exactRate(p.MinBandwidthMbit)
	}
	if p.MaxLatency > 0 {
		entry.MaxLatency = units.Digits(float64(p.MaxLatency)/float64(time.Microsecond), 9) + " us"
	}
	if p.Tolerance > 0 {
		entry.Tolerance = units.Digits(100*p.Tolerance, 9) + "%"
	}
	return entry
}

// exactRate does not round, since a rate that was rounded up would fail the port that it came from.
func exactRate(mbit float64) string {
	if mbit >= 1000 {
		return units.Digits(mbit/1000, 9) + " Gbit/s"
	}
	return units.Digits(mbit, 9) + " Mbit/s"
}

// String writes the set as a host list.
func (set Hosts) String() string { return hostlist.Compact(slices.Collect(maps.Keys(set))) }

// CompactPorts writes names of ports as a specification does: "eth0, mlx5_[0-7]:1".
func CompactPorts(names []string) string {
	devicesByPort := map[string][]string{}
	for _, name := range names {
		device, port, _ := strings.Cut(name, ":")
		devicesByPort[port] = append(devicesByPort[port], device)
	}
	var entries []string
	for _, port := range slices.Sorted(maps.Keys(devicesByPort)) {
		for _, devices := range portEntry.FindAllString(hostlist.Compact(devicesByPort[port]), -1) {
			entries = append(entries, strings.TrimSuffix(devices+":"+port, ":"))
		}
	}
	return strings.Join(entries, ", ")
}
