package results

// NetworkUDP is a carrier that only libfabric uses. It is no path of its own.
const NetworkUDP Path = "udp"

// Network returns what carried the scan's traffic: its path, or for ofi what the provider sends over, if that is known.
func (s *Scan) Network() Path {
	if s.OFI != nil {
		return s.OFI.Network
	}
	return s.Path
}

// Provider returns libfabric's provider, for a scan of the ofi path.
func (s *Scan) Provider() string {
	if s.OFI == nil {
		return ""
	}
	return s.OFI.Provider
}

// OFI is what one rank's libfabric really used.
type OFI struct {
	// Version is the library's.
	Version string `json:"version"`
	// Provider includes any layer over the core provider, as in "tcp;ofi_rxm".
	Provider string `json:"provider"`
	Fabric   string `json:"fabric,omitempty"`
	Domain   string `json:"domain,omitempty"`
	// Network is what the provider sends over, as for a [Carrier]. It is empty for one that mpibench does not know.
	Network Path `json:"network,omitempty"`
	// MayBypass is set where ranks of one host may talk through shared memory, and not over Network.
	MayBypass bool `json:"may_bypass,omitempty"`
	// InjectSize is the longest message that was sent with no completion.
	InjectSize int `json:"inject_size_bytes"`
	// Registered is set where the provider had the buffers registered.
	Registered bool `json:"registered,omitempty"`
	// Naps is set where the rank was to sleep, but the provider could not wake it, so that it slept by a timer.
	Naps bool `json:"naps,omitempty"`
}
