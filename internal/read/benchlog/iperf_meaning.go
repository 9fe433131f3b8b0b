package benchlog

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// iperfBlockSize is how much iperf3 writes at a time over TCP, unless it is told otherwise.
const iperfBlockSize = 128 << 10

var iperfOptions = toolOptions{
	values: map[string]string{
		"socket buffer": "-w --window", "congestion control": "-C --congestion", "MSS": "-M --set-mss",
		"affinity": "-A --affinity", "pacing": "--fq-rate", "TOS": "-S --tos",
	},
	switches: map[string]string{"zero copy": "-Z --zerocopy", "no delay": "-N --no-delay"},
}

var (
	noReceiver = reason{warn, "import-skipped", "skipped, since the test has no summary of what was received",
		"The sender's rate counts data that never arrived. Import the other end's output, or run iperf3 to its end."}
	assumedBlock = reason{info, "import-assumed",
		"iperf3's block size is not given, and is taken for its default, 128 KiB",
		"Its options -V and -J print the size."}
	unknownDatagram = reason{info, "import-assumed", "iperf3's datagram size is not given, and is saved as 0",
		assumedBlock.advice}
	lostDatagrams = reason{warn, "import-log-warning",
		"datagrams were lost, and the figure counts those that arrived", ""}
)

// iperfTest is one test, from iperf3's text or its JSON, as one of its two ends saw it.
type iperfTest struct {
	common               table
	local, remote        iperfEnd
	server, reverse, udp bool
	protocol             string
	// blockSize is 0 where it is not given. commandSeen is set if the client's options are known.
	blockSize   int
	commandSeen bool
	// targetBits is the most that each stream was to send in a second, or 0.
	targetBits float64
	flows      []iperfFlow
}

type iperfEnd struct{ host, port string }

// iperfFlow is all streams of one direction. Its rates are in MB/s.
type iperfFlow struct {
	// role is TX or RX in a test of both directions.
	role string
	// streams is 0 where only their sum was kept.
	streams        int
	sent, received float64
	lossy          bool
}

// keepIperf keeps the rate at which each direction's data arrived.
func (s *source) keepIperf(test iperfTest) {
	header := test.common.header
	if !slices.ContainsFunc(test.flows, func(f iperfFlow) bool { return f.received > 0 }) {
		s.skipTable(noReceiver, header)
		return
	}
	var assumed *reason
	switch {
	case test.blockSize > 0:
	case test.udp:
		assumed = &unknownDatagram
	case test.commandSeen:
		test.blockSize = iperfBlockSize
	default:
		test.blockSize, assumed = iperfBlockSize, &assumedBlock
	}
	for _, f := range test.flows {
		from, to := test.ends(f)
		switch {
		case f.received == 0 && test.server: // a server is not told what its client received
		case f.received == 0:
			s.skipTable(noReceiver, header)
		case s.isOtherEnd(from, to, test.server):
			s.skipTable(secondCopy, header)
		default:
			t := test.describe(f)
			s.add(&t, header, row{size: test.blockSize, value: f.received})
			s.keep(t)
			if assumed != nil {
				s.skips.add(*assumed, header)
			}
			if f.lossy {
				s.skips.add(lostDatagrams, header)
			}
		}
	}
}

// ends returns the sender and the receiver of a flow.
func (test iperfTest) ends(f iperfFlow) (from, to iperfEnd) {
	if f.role == "TX" || f.role == "" && test.reverse == test.server {
		return test.local, test.remote
	}
	return test.remote, test.local
}

// isOtherEnd reports whether a flow has been read from its other end. Ports are used again, so only a client's
// output and a server's can be of one flow.
func (im *Importer) isOtherEnd(from, to iperfEnd, server bool) bool {
	key := strings.Join([]string{from.host, from.port, to.host, to.port}, " ")
	if wasServer, seen := im.iperfEnds[key]; seen && wasServer != server {
		delete(im.iperfEnds, key)
		return true
	}
	if from.port != "" {
		im.iperfEnds[key] = server
	}
	return false
}

// describe says what a flow's figure is. iperf3 streams bytes and awaits no reply, so it is none of our probes.
func (test iperfTest) describe(f iperfFlow) table {
	t := test.common.sibling()
	t.origin.Tool, t.origin.Test, t.hinted, t.mpi = "iperf3", "iperf3", placement{}, nil
	t.Series = results.Series{
		Probe: "iperf3", Path: results.PathTCP, Ranks: 2, Streams: f.streams,
		Unit: results.MBPerSecond, Statistic: results.StatisticMean, Memory: hostMemory,
	}
	if test.udp {
		t.Path = results.NetworkUDP
	} else if test.protocol == "SCTP" {
		t.Path = "sctp"
	}
	if t.Path != results.PathTCP {
		t.Probe += "-" + string(t.Path)
	}
	if f.role != "" {
		t.Probe += "-bidirectional"
	}
	if f.streams == 0 {
		t.qualify("sum of streams")
	}
	if test.targetBits > 0 {
		t.qualify("limited to " + units.BitRate(test.targetBits/1e6))
	} else if test.udp && f.sent > 0 { // UDP is always paced, and the text shows that only in the sender's rate
		mbit, _ := strconv.ParseFloat(strconv.FormatFloat(f.sent*8, 'g', 2, 64), 64)
		t.note("sent at", units.BitRate(mbit))
	}
	from, to := test.ends(f)
	from.host, to.host = plainAddress(from.host), plainAddress(to.host)
	t.note("from", from.host)
	t.note("to", to.host)
	if from.host == "" && to.host == "" {
		t.note("direction", f.role)
	} else if from.host != "" && to.host != "" {
		t.Hosts = 2
	}
	address, _ := netip.ParseAddr(cmp.Or(to.host, from.host))
	if address.IsLoopback() || from.host == to.host && to.host != "" {
		t.Hosts = 1
	}
	return t
}

// plainAddress writes an IPv4 address as such, where a server saw it through an IPv6 socket.
func plainAddress(host string) string { return strings.TrimPrefix(host, "::ffff:") }
