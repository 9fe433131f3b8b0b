package fabric

import (
	"math"
	"slices"
	"testing"

	"golang.org/x/sys/windows"
)

func TestWindowsAdaptersLeaveWhatIsUnknownOut(t *testing.T) {
	adapter := windows.IpAdapterAddresses{
		FriendlyName: windows.StringToUTF16Ptr("Ethernet 2"), IfType: windows.IF_TYPE_ETHERNET_CSMACD,
		Description: windows.StringToUTF16Ptr("Mellanox ConnectX-5 Adapter #2"), OperStatus: windows.IfOperStatusUp,
		Mtu: 9000, TransmitLinkSpeed: 100e9, ReceiveLinkSpeed: 100e9,
	}
	if got := describeAdapter(&adapter); got.SpeedMbit != 100_000 || got.MTU != 9000 || got.State != "up" ||
		got.Name != "Ethernet 2" || got.Driver != "Mellanox ConnectX-5 Adapter" {
		t.Errorf("got %+v", got)
	}
	adapter.Mtu, adapter.TransmitLinkSpeed, adapter.ReceiveLinkSpeed = math.MaxUint32, math.MaxUint64, math.MaxUint64
	if got := describeAdapter(&adapter); got.SpeedMbit != 0 || got.MTU != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestWindowsListsEachNetworkDirectProviderOnce(t *testing.T) {
	catalog := winsockCatalog()
	if len(catalog) == 0 {
		t.Fatal("Winsock's catalog lacks even TCP")
	}
	entry := func(name string, version int32, flags uint32) windows.WSAProtocolInfo {
		p := windows.WSAProtocolInfo{ServiceFlags1: 0x8e, ProviderFlags: flags, Version: version, SocketType: -1}
		copy(p.ProtocolName[:], windows.StringToUTF16(name))
		return p
	}
	catalog = []windows.WSAProtocolInfo{
		catalog[0], entry("NDv2", 2, 0x14), entry("NDv2", 2, 0x14), entry("NDv1", 1, 0x4), entry("other", 2, 0x4),
	}
	if got := networkDirectProviders(catalog); !slices.Equal(got, []string{"NDv1", "NDv2"}) {
		t.Errorf("got %q", got)
	}
	if networkDirectProviders(catalog[:1]) == nil || networkDirectProviders(nil) != nil {
		t.Error("no providers and an unread catalog must differ")
	}
}
