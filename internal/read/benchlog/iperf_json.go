package benchlog

import (
	"cmp"
	"encoding/json"
	"strings"
)

// iperfDocument is what iperf3 prints for -J, or one of the events of --json-stream.
type iperfDocument struct {
	Start iperfSetup
	End   iperfSummary
	Error string
	Title string
	Event string
	Data  json.RawMessage
}

type iperfSetup struct {
	Connected []struct {
		LocalHost  string      `json:"local_host"`
		LocalPort  json.Number `json:"local_port"`
		RemoteHost string      `json:"remote_host"`
		RemotePort json.Number `json:"remote_port"`
	}
	Version      string
	Timestamp    struct{ Timesecs json.Number }
	Accepted     *struct{}   `json:"accepted_connection"`
	SocketBuffer json.Number `json:"sock_bufsize"`
	MSS          json.Number `json:"tcp_mss"`
	TargetBits   jsonFigure  `json:"target_bitrate"`
	Test         struct {
		Protocol   string
		Streams    jsonFigure `json:"num_streams"`
		BlockSize  jsonFigure `json:"blksize"`
		Reverse    jsonFigure
		TOS        json.Number
		TargetBits jsonFigure `json:"target_bitrate"`
	} `json:"test_start"`
}

type iperfSummary struct {
	Streams         []struct{ Receiver iperfSum }
	Sent            iperfSum  `json:"sum_sent"`
	Received        iperfSum  `json:"sum_received"`
	ReverseReceived *iperfSum `json:"sum_received_bidir_reverse"`
	Congestion      string    `json:"sender_tcp_congestion"`
}

type iperfSum struct {
	BitsPerSecond jsonFigure `json:"bits_per_second"`
	Lost          jsonFigure `json:"lost_packets"`
	// Sender is set where the end that wrote the file is the one that sent.
	Sender bool
}

func (sum iperfSum) mbPerS() float64 { return float64(sum.BitsPerSecond) / 8e6 }

// iperfEvents is a test of --json-stream whose end is yet to come.
type iperfEvents struct {
	doc  iperfDocument
	line int
}

var failedTest = reason{warn, "import-skipped", "skipped, since the test ended with an error", ""}

func (s *source) readIperfJSON(d document) error {
	var doc iperfDocument
	if err := json.Unmarshal([]byte(d.text), &doc); err != nil {
		return err
	}
	if doc.Event == "" || doc.Event == "start" {
		s.flushIperfEvents()
	}
	if s.iperfEvents == nil {
		s.iperfEvents = &iperfEvents{doc, d.line}
	}
	switch whole := &s.iperfEvents.doc; doc.Event {
	case "":
		s.flushIperfEvents()
	case "start":
		return json.Unmarshal(doc.Data, &whole.Start)
	case "end":
		return json.Unmarshal(doc.Data, &whole.End)
	case "error":
		return json.Unmarshal(doc.Data, &whole.Error)
	}
	return nil
}

// flushIperfEvents keeps the test that was being read, if any.
func (s *source) flushIperfEvents() {
	if s.iperfEvents == nil {
		return
	}
	doc, lineNumber := s.iperfEvents.doc, s.iperfEvents.line
	s.iperfEvents = nil
	if doc.Error != "" {
		s.skipTable(failedTest, line{number: lineNumber, text: doc.Error})
		return
	}
	start := doc.Start
	s.dateFromEpoch(start.Timestamp.Timesecs.String())
	test := iperfTest{
		common: hints{}.newTable(line{number: lineNumber, text: start.Version}),
		server: start.Accepted != nil, reverse: start.Test.Reverse > 0,
		protocol: start.Test.Protocol, udp: start.Test.Protocol == "UDP", blockSize: start.Test.BlockSize.size(),
		targetBits: float64(cmp.Or(start.Test.TargetBits, start.TargetBits)),
	}
	test.common.origin.Version = strings.TrimPrefix(start.Version, "iperf ")
	if len(start.Connected) > 0 {
		c := start.Connected[0]
		test.local = iperfEnd{c.LocalHost, c.LocalPort.String()}
		test.remote = iperfEnd{c.RemoteHost, c.RemotePort.String()}
	}
	test.common.note("label", doc.Title)
	test.common.note("congestion control", doc.End.Congestion)
	for name, value := range map[string]json.Number{
		"socket buffer": start.SocketBuffer, "MSS": start.MSS, "TOS": start.Test.TOS,
	} {
		if value != "0" {
			test.common.note(name, value.String())
		}
	}
	test.flows = doc.End.flows(min(start.Test.Streams.size(), MaxRanks), test.server)
	s.keepIperf(test)
}

// flows returns the test's directions, each of which had this many streams.
func (end iperfSummary) flows(streams int, server bool) []iperfFlow {
	first := iperfFlow{
		streams: streams, sent: end.Sent.mbPerS(), received: end.Received.mbPerS(), lossy: end.Received.Lost > 0,
	}
	switch reverse := end.ReverseReceived; {
	case reverse != nil:
		second := iperfFlow{role: "RX", streams: streams, received: reverse.mbPerS(), lossy: reverse.Lost > 0}
		first.role = "TX"
		if server {
			first.role, second.role = "RX", "TX"
		}
		return []iperfFlow{first, second}
	case streams > 0 && len(end.Streams) == 2*streams: // early versions give both directions' sums one name
		both := []iperfFlow{{role: "TX", streams: streams}, {role: "RX", streams: streams}}
		for _, stream := range end.Streams {
			f := &both[1]
			if stream.Receiver.Sender {
				f = &both[0]
			}
			f.received += stream.Receiver.mbPerS()
		}
		return both
	}
	return []iperfFlow{first}
}
