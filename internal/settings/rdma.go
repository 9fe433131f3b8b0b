package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

var (
	pathMTUs    = []int{256, 512, 1024, 2048, 4096}
	onOrOff     = []string{"on", "off"}
	trueOrFalse = []string{"true", "false"}
)

func setTrafficClass(p *results.Plan, text string) (err error) {
	p.Network.TrafficClass, err = units.ParseCount(text, 0, 255)
	p.Network.RDMA.ZeroTrafficClass = p.Network.TrafficClass == 0
	return err
}

func getTrafficClass(p *results.Plan) []string {
	if p.Network.RDMA.ZeroTrafficClass {
		return typed(p.Network.TrafficClass)
	}
	return typedUnlessZero(p.Network.TrafficClass)
}

func setInline(p *results.Plan, text string) error {
	size, err := units.ParseCount(text, 0, 1024)
	p.Network.RDMA.Inline = &size
	return err
}

func getInline(p *results.Plan) []string {
	if p.Network.RDMA.Inline == nil {
		return nil
	}
	return typed(*p.Network.RDMA.Inline)
}

func setMTU(p *results.Plan, text string) error {
	mtu, err := units.ParseCount(text, pathMTUs[0], slices.Max(pathMTUs))
	if err != nil || !slices.Contains(pathMTUs, mtu) {
		return fmt.Errorf("%.80q is not a path MTU; write one of %s", text, strings.Join(typed(pathMTUs...), ", "))
	}
	p.Network.RDMA.MTU = mtu
	return nil
}

// setPKey demands the 0x, since 8001 could be meant in either base.
func setPKey(p *results.Plan, text string) error {
	const fullMember = 0x8000
	digits, isHex := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	key, err := strconv.ParseUint(digits, 16, 16)
	if !isHex || err != nil || key&^fullMember == 0 {
		return fmt.Errorf("%.80q is not a P_Key; write the key, not its index, in hexadecimal like 0x8001", text)
	}
	p.Network.RDMA.PKey = int(key)
	return nil
}

func getPKey(p *results.Plan) []string {
	if p.Network.RDMA.PKey == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%#04x", p.Network.RDMA.PKey)}
}

func setRelaxedOrdering(p *results.Plan, text string) error {
	word, err := suggest.Choose("state of relaxed ordering", text, onOrOff)
	p.Network.RDMA.RelaxedOrdering = new(word == "on")
	return err
}

func getRelaxedOrdering(p *results.Plan) []string {
	switch on := p.Network.RDMA.RelaxedOrdering; {
	case on == nil:
		return nil
	case *on:
		return typed("on")
	}
	return typed("off")
}

func setConnectionManager(p *results.Plan, text string) error {
	word, err := suggest.Choose("value", text, trueOrFalse)
	p.Network.RDMA.ConnectionManager = word == "true"
	return err
}

func getConnectionManager(p *results.Plan) []string {
	if !p.Network.RDMA.ConnectionManager {
		return nil
	}
	return typed("true")
}
