package results

// Trouble reports whether a rise in the counter means damaged, lost or repeated packets, or a link that failed.
func (c Counter) Trouble() bool {
	switch c.Name {
	case "rx_errors", "tx_errors", "tx_dropped", // interfaces
		"retransmits",                                                                       // TCP
		"symbol_error", "link_downed", "link_error_recovery", "local_link_integrity_errors", // RDMA links
		"port_rcv_errors", "port_rcv_remote_physical_errors", "port_xmit_discards", "excessive_buffer_overrun_errors",
		"port_rcv_constraint_errors", "port_xmit_constraint_errors",
		"out_of_sequence", "packet_seq_err", "implied_nak_seq_err", "local_ack_timeout_err", // ConnectX
		"rnr_nak_retry_err", "duplicate_request", "roce_adp_retrans", "rx_icrc_encapsulated",
		"out_of_seq_request", "rcvd_seq_err", "completer_retry_err", "retry_exceeded_err", // Soft-RoCE
		"retry_rnr_exceeded_err", "send_err",
		"retrans_pkts", "retrans_timeout_events": // EFA
		return true
	}
	return false
}

// Congestion reports whether a rise in the counter means that a sender had to wait or a receiver fell behind.
// It can rise on healthy hardware: rx_dropped also counts frames of protocols that the host does not speak.
func (c Counter) Congestion() bool {
	switch c.Name {
	case "rx_dropped", "rx_drops", "out_of_buffer", "port_xmit_wait", "np_cnp_sent", "rp_cnp_handled", "np_ecn_marked_roce_packets":
		return true
	}
	return false
}
