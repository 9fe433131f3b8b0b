package fabric

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// Link layers and the older GID type, as the kernel spells them.
const (
	infiniBand = "InfiniBand"
	ethernet   = "Ethernet"
	roceV1     = "RoCE v1"
)

// sysfsPort is where sysfs keeps one RDMA port.
type sysfsPort struct {
	results.RDMAPort // only its device and number
	device, port     dir
}

func rdmaPorts(sys dir, excluded []string) iter.Seq[sysfsPort] {
	return func(yield func(sysfsPort) bool) {
		for _, name := range sys.list("class/infiniband") {
			device := sys.sub("class/infiniband", name)
			for _, number := range device.list("ports") {
				at := sysfsPort{results.RDMAPort{Device: name, Port: integer(number)}, device,
					device.sub("ports", number)}
				if at.Port > 0 && !isNamed(at.RDMAPort, excluded...) && !yield(at) {
					return
				}
			}
		}
	}
}

// isNamed reports whether any of the names, each NAME or NAME:PORT, means this port.
func isNamed(port results.RDMAPort, names ...string) bool {
	return slices.Contains(names, port.Device) || slices.Contains(names, port.Name())
}

func readPort(sys dir, at sysfsPort) results.RDMAPort {
	p, bus := at.RDMAPort, readBusDevice(at.device.sub("device"))
	p.Driver, p.NUMANode, p.PCI = bus.driver, bus.node, bus.pci
	p.Firmware = at.device.text("fw_ver")
	p.Model = cmp.Or(at.device.text("board_id"), at.device.text("hca_type"))
	p.State = strings.ToLower(afterCode(at.port.text("state")))
	p.PhysicalState = afterCode(at.port.text("phys_state"))
	p.LinkLayer = at.port.text("link_layer")
	classify(&p, at)
	if p.Driver != "" {
		p.DriverVersion = sys.sub("module", p.Driver).text("version")
	}
	if p.NUMANode != nil {
		p.NearCPUs = cpuList(at.device.text("device/local_cpulist"))
	}
	if p.State != "down" { // a port without a link still shows a default rate
		rate := at.port.text("rate") // "400 Gb/sec (4X NDR)"
		_, lanes, _ := strings.Cut(rate, "(")
		p.SpeedMbit, p.Lanes = int(quantity(rate)*1000), strings.TrimSuffix(lanes, ")")
	}
	p.GIDs = readGIDs(at.port, p.LinkLayer)
	if p.LinkLayer == infiniBand {
		p.LID, p.ManagerLID, p.PKeys = at.port.integer("lid"), at.port.integer("sm_lid"), readPKeys(at.port)
	} else {
		p.Lanes, p.Interface = "", interfaceOf(p, at) // the kernel makes up lanes for Ethernet
	}
	return p
}

// afterCode gives the word in a text such as "4: ACTIVE".
func afterCode(text string) string {
	if _, word, ok := strings.Cut(text, ": "); ok {
		return word
	}
	return text
}

// classify sets a port's kind. Devices can be renamed, so names count only beside better evidence.
// The link layer comes last: iWARP and Omni-Path drivers claim InfiniBand.
func classify(p *results.RDMAPort, at sysfsPort) {
	node, description := afterCode(at.device.text("node_type")), at.device.text("node_desc")
	is := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool {
			return strings.HasPrefix(p.Driver, prefix) || p.Driver == "" && strings.HasPrefix(p.Device, prefix)
		})
	}
	switch {
	case is("siw") || strings.HasPrefix(description, "Software iWARP"):
		p.Kind, p.Emulates, p.Driver, p.LinkLayer = results.PortSoftware, results.PortIWARP, "siw", ethernet
	case is("rxe") || description == "rxe" || at.device.has("parent") && node != "RNIC":
		p.Kind, p.Emulates, p.Driver, p.LinkLayer = results.PortSoftware, results.PortRoCE, "rdma_rxe", ethernet
	case is("efa") || at.device.text("device/vendor") == "0x1d0f":
		p.Kind, p.LinkLayer = results.PortEFA, ""
	case strings.HasPrefix(node, "usNIC") || is("usnic"):
		p.Kind, p.LinkLayer = results.PortUSNIC, ethernet
	case node == "RNIC" || node == "" && is("i40iw", "cxgb", "iw", "nes"):
		p.Kind, p.LinkLayer = results.PortIWARP, ethernet
	case is("hfi", "opa"):
		p.Kind, p.LinkLayer = results.PortOmniPath, infiniBand
	case p.LinkLayer == ethernet || p.LinkLayer == "" && at.port.text("gid_attrs/ndevs/0") != "":
		p.Kind, p.LinkLayer = results.PortRoCE, ethernet
	case p.LinkLayer == infiniBand || p.LinkLayer == "" && at.port.integer("sm_lid") > 0:
		p.Kind, p.LinkLayer = results.PortInfiniBand, infiniBand
	default:
		p.LinkLayer = ""
	}
}

// readGIDs scans the whole table, since it is sparse. An unused entry has a zero low half.
func readGIDs(port dir, linkLayer string) []results.GID {
	var gids []results.GID
	for _, index := range port.list("gids") {
		address, err := netip.ParseAddr(port.sub("gids").text(index))
		if bytes := address.As16(); err != nil || [8]byte(bytes[8:]) == [8]byte{} {
			continue
		}
		gid := results.GID{Index: integer(index), Address: address.String()}
		if linkLayer == ethernet {
			gid.Type = strings.TrimPrefix(port.sub("gid_attrs/types").text(index), "IB/")
			gid.Interface = port.sub("gid_attrs/ndevs").text(index)
		}
		gids = append(gids, gid)
	}
	return gids
}

// gidAddress gives the zero Addr for a GID that is not known.
func gidAddress(gid results.GID) netip.Addr {
	address, _ := netip.ParseAddr(gid.Address)
	return address
}

func readPKeys(port dir) []results.PKey {
	var keys []results.PKey
	for _, index := range port.list("pkeys") {
		key, err := strconv.ParseUint(port.sub("pkeys").text(index), 0, 16)
		if err == nil && key&^fullMember != 0 {
			keys = append(keys, results.PKey{Index: integer(index), Key: uint16(key)})
		}
	}
	return keys
}

// interfaceOf names the Ethernet interface that a port shares its wire with.
func interfaceOf(p results.RDMAPort, at sysfsPort) string {
	if len(p.GIDs) > 0 && p.GIDs[0].Interface != "" {
		return p.GIDs[0].Interface
	}
	for _, name := range at.device.list("device/net") {
		if at.device.sub("device/net", name).integer("dev_port") == p.Port-1 {
			return name
		}
	}
	return at.device.text("parent")
}
