//go:build linux

package planted

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// The kinds of fault of a cable between a leaf and a spine.
const (
	SlowCable  = "slow-cable"
	LossyCable = "lossy-cable"
)

// Cable is where the fault of a cable goes, once lab.LeafSpine has routed the cluster.
type Cable struct {
	Leaf, Spine int
	// OneWay spares what the leaf sends.
	OneWay bool
	// Mbit is the rate of a slow cable, and LossPercent what a lossy one drops.
	Mbit, LossPercent int
}

// PlantCable plants a SlowCable or a LossyCable.
func PlantCable(kind string, at Cable) (Fault, error) {
	script, found := map[string]string{
		SlowCable:  fmt.Sprintf("tc -n $1 qdisc replace dev $2 root tbf rate %dmbit burst 64k latency 20ms", at.Mbit),
		LossyCable: fmt.Sprintf("lossy $1 $2 %d", at.LossPercent),
	}[kind]
	if !found {
		return Fault{}, fmt.Errorf("%s cannot be planted on a cable", kind)
	}
	script = fmt.Sprintf("spoil() { %s; }; spoil spine%d leaf%d", script, at.Spine, at.Leaf)
	if !at.OneWay {
		script += fmt.Sprintf("; spoil leaf%d spine%d", at.Leaf, at.Spine)
	}
	ends := lab.SpineCable(at.Leaf, at.Spine)
	return Fault{Kind: kind, Codes: []string{health.BadLink}, Cable: ends[:]}, run(script)
}

// PlantLossyHost drops 1% of what a leaf delivers to one of its hosts.
func PlantLossyHost(leaf, host int) (Fault, error) {
	fault := Fault{
		Kind: health.PacketLoss, Codes: []string{health.PacketLoss}, Hosts: names([]int{host}), Interface: "eth0",
		Drains: true,
	}
	return fault, run(fmt.Sprintf("lossy leaf%d n%d 1", leaf, host))
}

// isNamedBy reports whether a finding names the fault's cable, and no other.
func (f Fault) isNamedBy(found results.Finding) bool {
	return len(found.Links) == 1 &&
		slices.Equal(f.Cable, []string{found.Links[0].Ends[0].Address, found.Links[0].Ends[1].Address})
}

// RoutedMistakes is Mistakes for a routed cluster. There, flows that hash to the same cable slow each other on
// the soundest network, so it may always be called oversubscribed.
func RoutedMistakes(faults []Fault, v health.Verdict) []string {
	v.Findings = slices.DeleteFunc(slices.Clone(v.Findings), func(f results.Finding) bool {
		return f.Code == health.Oversubscribed
	})
	mistakes := Mistakes(faults, v)
	for _, found := range v.Findings {
		isNamed := func(f Fault) bool { return f.isNamedBy(found) }
		if found.Code == health.BadLink && !slices.ContainsFunc(faults, isNamed) {
			mistakes = append(mistakes, "it blames another link: "+found.Message)
		}
	}
	return mistakes
}
