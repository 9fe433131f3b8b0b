// Package counter says what each driver's counters mean. The names are those in Linux's drivers.
package counter

// Meaning is what a rise in a counter tells.
type Meaning int

// The meanings. A counter that is not listed has none.
const (
	// Damage is a packet that arrived with bad symbols or a bad checksum.
	Damage Meaning = iota + 1
	// LinkFault is any other sign of a bad cable, transceiver or port.
	LinkFault
	// Loss is an RDMA packet that went missing or was sent again. A congested Ethernet switch causes that too.
	Loss
	// OtherTrouble can come of a busy host or a wrong setting, as well as of the network.
	OtherTrouble
	// Congestion is a sender that had to wait, or a receiver that fell behind. Sound hardware has it too.
	Congestion
	// PacketsSent and BytesSent count what an RDMA port sent.
	PacketsSent
	BytesSent
)

var names = map[Meaning][]string{
	Damage: {
		"symbol_error", "port_rcv_errors", // InfiniBand
		"CRC errors", // irdma
	},
	LinkFault: {
		"rx_errors", "tx_errors", // interfaces
		"link_downed", "link_error_recovery", "local_link_integrity_errors", "excessive_buffer_overrun_errors",
		"rx_icrc_encapsulated", // mlx5
	},
	Loss: {
		"out_of_sequence", "packet_seq_err", "implied_nak_seq_err", "duplicate_request", // mlx5
		"local_ack_timeout_err", "roce_adp_retrans", "roce_adp_retrans_to", "req_transport_retries_exceeded",
		"rq_num_oos", "sq_num_oos", "rq_num_dup", "sq_num_to", "sq_num_tree", // mlx4
		"to_retransmits", "seq_err_naks_rcvd", "oos_drop_count", "dup_req", "max_retry_exceeded", // bnxt_re
		"rx_roce_errors", "tx_roce_errors", "rx_roce_discards", "tx_roce_discards",
		"ip4InDiscards", "ip6InDiscards", "tcpRetransSegs", "RetransSegs", // irdma
		"Nak Sequence Error", "Nak Sequence Error Implied", "RTO", "Rcvd Out of order packets",
		"rx_err_pkt", "tx_err_pkt", // hns
		"retrans_pkts", "retrans_timeout_events", // EFA
		"out_of_seq_request", "rcvd_seq_err", // Soft-RoCE
	},
	OtherTrouble: {
		"tx_dropped",                                            // interfaces
		"retransmits",                                           // TCP finds a link's rate by overfilling its queue
		"port_rcv_remote_physical_errors", "port_xmit_discards", // InfiniBand
		"port_rcv_constraint_errors", "port_xmit_constraint_errors",
		"rnr_nak_retry_err", // mlx5
		// Soft-RoCE times out whenever its peer is short of CPU.
		"completer_retry_err", "retry_exceeded_err", "retry_rnr_exceeded_err", "send_err",
	},
	Congestion: {
		"rx_dropped",                                                                   // interfaces; it also counts frames of protocols that the host does not speak
		"port_xmit_wait",                                                               // InfiniBand
		"out_of_buffer", "np_cnp_sent", "rp_cnp_handled", "np_ecn_marked_roce_packets", // mlx5
		"roce_slow_restart_cnps",
		"rx_cnp_pkts", "tx_cnp_pkts", "rx_ecn_marked_pkts", "rx_out_of_buffer", // bnxt_re
		"cnpHandled", "cnpSent", "RxECNMrkd", // irdma
		"rx_cnp_pkt", "tx_cnp_pkt", // hns
		"rx_drops", // EFA
	},
	PacketsSent: {"port_xmit_packets", "tx_pkts", "ip4OutPkts", "ip6OutPkts", "sent_pkts"},
	BytesSent:   {"port_xmit_bytes", "tx_bytes", "ip4OutOctets", "ip6OutOctets"},
}

var meanings = func() map[string]Meaning {
	byName := map[string]Meaning{}
	for meaning, list := range names {
		for _, name := range list {
			byName[name] = meaning
		}
	}
	return byName
}()

// Of returns the meaning of the counter of that name.
func Of(name string) Meaning { return meanings[name] }

// Names returns the counters that have the meaning.
func (m Meaning) Names() []string { return names[m] }

// OnWire reports whether the meaning points to a cable, a transceiver or a port.
func (m Meaning) OnWire() bool { return m == Damage || m == LinkFault }

// IsTrouble reports whether packets were damaged, lost or repeated, or a link failed.
func (m Meaning) IsTrouble() bool { return m.OnWire() || m == Loss || m == OtherTrouble }
