package ibdiag

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/results"
)

// mixed has each form of line that ibnetdiscover's source can print, with and without --grouping and --full.
const mixed = `ibwarn: [7] a complaint
#
# Topology file: generated on Tue Jan  5 10:00:00 2027
#
# Initiated from node 0000000000000a00 port 0000000000000a01

Chassis 1 (guid 0xb00)
vendid=0x2c9
devid=0xd2f0
sysimgguid=0xb00		# Chassis 1
switchguid=0xb00(b00)	# 
Switch	41 "S-0000000000000b00"		# "MF0;leaf #1:MQM8700/U1" enhanced port 0 lid 3 lmc 0
[1][ext 7]	"H-0000000000000a00"[1](a01) 		# "n1 "4xSDR" lid 9" lid 5 2xHDR s=4 w=16 v=4
[2]	"R-0000000000000d00"[2](d02) 		# "router" lid 8 4xFDR10
[41]	"H-0000000000000c00"[1](c00) 		# "renamed" lid 6 ?????

vendid=0x2c9
devid=0x101b
sysimgguid=0xa00
caguid=0xa00
Ca	2 "H-0000000000000a00"		# "n1 mlx5_0"
[1](a01) 	"S-0000000000000b00"[1][ext 7]		# lid 5 lmc 0 "leaf" lid 3 2xHDR

sysimgguid=0xb00
Ca	1 "H-0000000000000c00"		# "renamed"
[1](c00) 	"S-0000000000000b00"[41]		# lid 6 lmc 0 "leaf" lid 3 ?????

Rt	2 "R-0000000000000d00"		# "router"
[2](d02) 	"S-0000000000000b00"[2]		# lid 8 lmc 0 "leaf" lid 3 4xFDR10
`

func TestTopology(t *testing.T) {
	leaf := func(port int) results.SubnetPort { return results.SubnetPort{Node: guid("b00"), Port: port, LID: 3} }
	own := func(node, port string, number, lid int) results.SubnetPort {
		return results.SubnetPort{Node: guid(node), Port: number, GUID: guid(port), LID: lid}
	}
	want := results.Subnet{
		Origin: "0x0000000000000a00",
		Nodes: []results.SubnetNode{
			{GUID: guid("b00"), Kind: "switch", Description: "MF0;leaf #1:MQM8700/U1", Model: "0x2c9:0xd2f0"},
			{GUID: guid("a00"), Kind: "adapter", Description: "n1 mlx5_0", Model: "0x2c9:0x101b"},
			{GUID: guid("c00"), Kind: "internal", Description: "renamed"},
			{GUID: guid("d00"), Kind: "router", Description: "router"},
		},
		Cables: []results.Cable{
			{Ends: [2]results.SubnetPort{leaf(1), own("a00", "a01", 1, 5)}, Lanes: 2, Speed: "HDR"},
			{Ends: [2]results.SubnetPort{leaf(2), own("d00", "d02", 2, 8)}, Lanes: 4, Speed: "FDR10"},
			{Ends: [2]results.SubnetPort{leaf(41), own("c00", "c00", 1, 6)}},
		},
	}
	pasted := "$ sudo ibnetdiscover\n" + strings.NewReplacer("\t", "   ", "\n", " \n    ").Replace(mixed)
	for _, text := range []string{mixed, pasted} {
		got, err := Topology(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

func TestTopologyRefusesWhatIsNotWhole(t *testing.T) {
	for text, want := range map[string]string{
		"SW 3 1 0xb00 4x EDR - CA 5 1 0xa01 ( 'leaf' - 'n1' )":                  "no options",
		mixed[:strings.Index(mixed, "Rt\t")]:                                    "0x0000000000000d00, which is not listed",
		mixed + mixed:                                                           "listed twice",
		strings.Replace(mixed, `"[41]`, `"[40]`, 1):                             "line 26: port 1 disagrees",
		strings.Replace(mixed, `"R-0000000000000d00"[2]`, `"R-00000000"d00`, 1): "line 14",
	} {
		if _, err := Topology(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDamagedTextIsRefusedOrReadAsAGraph(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		from := random.IntN(len(mixed))
		text := mixed[:from] + mixed[min(from+random.IntN(90), len(mixed)):]
		subnet, _ := Topology(text)
		ports, nodes := map[portKey]bool{}, map[string]bool{}
		for _, n := range subnet.Nodes {
			nodes[n.GUID] = true
		}
		for _, c := range subnet.Cables {
			for _, end := range c.Ends {
				if ports[keyOf(end)] || !nodes[end.Node] {
					t.Fatalf("%+v has two cables or no node, in:\n%s", end, text)
				}
				ports[keyOf(end)] = true
			}
		}
	}
}

func TestUnansweredFollowsDirectedRoutes(t *testing.T) {
	subnet, _ := Topology(mixed)
	got := Unanswered(&subnet, `
src/query_smp.c:199; umad (DR path slid 0; dlid 0; 0,1,20 Attr 0x11:0) bad status 110; Connection timed out
./libibnetdisc/query_smp.c:186; umad (DR path slid 0; dlid 0; 0,1,20 Attr 0x11:0) bad status 110; Connection timed out
src/query_smp.c:199; umad (DR path slid 0; dlid 0; 0,1,2 Attr 0xff90:1) bad status 110; Connection timed out
src/query_smp.c:199; umad (DR path slid 0; dlid 0; 0,1,30,4 Attr 0x11:0) bad status 110; Connection timed out`)
	if diff := cmp.Diff([]results.SubnetPort{{Node: guid("b00"), Port: 20}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestCounters(t *testing.T) {
	const output = `Errors for 0xb00 "leaf"
   GUID 0xb00 port ALL: [SymbolErrorCounter == 70009 (68.368K)]
   GUID 0xb00 port 1: [SymbolErrorCounter == 70000 (68.359K)] [PortXmitWait == 5 (5.000)]
   GUID 0xb00 port 2: [PortRcvRemotePhysicalErrors == 4] [PortXmitDiscards == 3]
Errors for "n1 mlx5_0"
   GUID 0xa01 port 1: [LinkDownedCounter == 2]
`
	if _, err := ReadCounters(output, ""); err == nil {
		t.Error("a reading that was cut short was taken")
	}
	c, err := ReadCounters(output+"\n## Summary: 4 nodes checked, 2 bad nodes found\n",
		"ibwarn: [154] print_errors: IB_GSI_PORT_COUNTERS query failed on router, Lid 8 port 255")
	subnet, _ := Topology(mixed)
	got := []map[string]uint64{c.Of(subnet.Cables[0].Ends[0]), c.Of(subnet.Cables[0].Ends[1]), c.Of(subnet.Cables[1].Ends[0])}
	want := []map[string]uint64{{"symbol_error": 70000}, {"link_downed": 2}, nil}
	if diff := cmp.Diff(want, got); err != nil || diff != "" || !c.FailedLIDs[8] {
		t.Error(err, diff, c.FailedLIDs)
	}
}
