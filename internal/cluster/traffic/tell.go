// Package traffic tells from hosts' counters which network and which interface carried a launch's bytes.
// An MPI library does not say which it uses, and an address does not decide the interface.
package traffic

import (
	"github.com/mpibench/mpibench/internal/base/counter"
	"github.com/mpibench/mpibench/results"
)

const (
	// envelopeBytes is less than any library and network together add to a message.
	envelopeBytes = 16
	// A point that sent less than both of these is lost among other programs' packets.
	leastMessages, leastBytes = 100, 128 << 10
	// A network carried a point if it saw this share of the point's traffic, and did not if it saw
	// under the next. In between, nothing is claimed.
	carried, quiet = 0.5, 0.1
	// The most that one packet holds.
	tcpPacketBytes, rdmaPacketBytes = 64 << 10, 4096
)

// Tell returns the network that carried one sample of a point, or nothing where that cannot be told.
// hosts are those that took part, once each. changes are the rises of their counters, with Host
// set, over a span that includes the sample.
func Tell(
	point *results.Point, sample results.Sample, hosts []results.Host, changes []results.Counter,
) results.Carrier {
	least, isEnough := leastTraffic(point, sample)
	if len(hosts) == 0 || !isEnough {
		return results.Carrier{}
	}
	messages, sent, segments := least.messages, least.bytes, least.segments
	seen := gather(hosts, changes)
	tcp, rdma := seen.interfaces, seen.ports
	if len(hosts) == 1 {
		tcp = seen.loopback // a host reaches all of its own addresses through it
	}
	if tcp.bytes >= carried*sent && seen.segments >= carried*segments {
		// An IPoIB port counts the TCP above it too, with headers of its own.
		const withHeaders = 3
		if rdma.bytes >= carried*sent && (rdma.busiest.Software || rdma.bytes > withHeaders*tcp.bytes) {
			return results.Carrier{}
		}
		return tcp.carrier()
	}
	if rdma.bytes >= carried*sent && (!rdma.busiest.Software || seen.softwarePackets >= carried*messages) {
		return rdma.carrier()
	}
	if len(hosts) == 1 && seen.loopback.bytes+seen.interfaces.bytes+rdma.bytes < quiet*sent {
		return results.Carrier{Network: results.PathShm}
	}
	return results.Carrier{}
}

// footprint is the least that a sample must have sent. segments holds if it went as TCP.
type footprint struct{ messages, bytes, segments float64 }

// leastTraffic also says whether that is enough to stand out from other programs' packets.
func leastTraffic(point *results.Point, sample results.Sample) (f footprint, isEnough bool) {
	f.messages = float64(sample.Iterations) * float64(point.Messages)
	f.bytes = f.messages * float64(point.Size+envelopeBytes)
	f.segments = f.bytes / tcpPacketBytes
	if point.Window == 0 {
		f.segments = max(f.segments, f.messages) // only the messages of a window can share a segment
	}
	return f, f.messages >= leastMessages || f.bytes >= leastBytes
}

// evidence is what all hosts sent, by kind of network.
type evidence struct {
	loopback, interfaces, ports volume
	segments, softwarePackets   float64
}

// volume is what the devices of one kind sent.
type volume struct {
	bytes float64
	// busiest is the device that sent most. elsewhere is what the others on its host sent.
	busiest         results.Carrier
	most, elsewhere float64
}

// carrier names no line rate for traffic that was striped over several devices.
func (t volume) carrier() results.Carrier {
	if t.elsewhere > quiet*t.most {
		t.busiest.LineRateMbit = 0
	}
	return t.busiest
}

func (t *volume) add(device results.Carrier, bytes float64) {
	t.merge(volume{bytes: bytes, busiest: device, most: bytes})
	t.elsewhere = t.bytes - t.most
}

func (t *volume) merge(other volume) {
	t.bytes += other.bytes
	if other.most > t.most {
		t.busiest, t.most, t.elsewhere = other.busiest, other.most, other.elsewhere
	}
}

func gather(hosts []results.Host, changes []results.Counter) (seen evidence) {
	rises := map[[3]string]float64{}
	for _, c := range changes {
		rises[[3]string{c.Host, c.Device, c.Name}] = float64(c.Value)
	}
	for _, host := range hosts {
		rise := func(device, name string) float64 { return rises[[3]string{host.Name, device, name}] }
		carrier := func(network results.Path, device string) results.Carrier {
			return results.Carrier{Network: network, Device: device, LineRateMbit: host.Ceiling(device).Mbit()}
		}
		var interfaces, ports volume
		for _, i := range host.Interfaces {
			device := carrier(results.PathTCP, i.Name)
			if i.Kind == "loopback" {
				seen.loopback.add(device, rise(i.Name, "tx_bytes"))
			} else if i.Master == "" && len(i.Addresses) > 0 { // a bond counts its members' bytes again
				interfaces.add(device, rise(i.Name, "tx_bytes"))
			}
		}
		for _, p := range host.RDMAPorts {
			device, bytes := carrier(results.PathRDMA, p.Name()), 0.0
			for _, name := range counter.BytesSent.Names() {
				bytes = max(bytes, rise(p.Name(), name))
			}
			if p.Kind == results.PortSoftware { // Soft-RoCE counts only packets
				packets := rise(p.Name(), "sent_pkts")
				seen.softwarePackets += packets
				device.Software, bytes = true, packets*rdmaPacketBytes
			}
			ports.add(device, bytes)
		}
		seen.interfaces.merge(interfaces)
		seen.ports.merge(ports)
		seen.segments += rise("tcp", "segments_out")
	}
	return seen
}
