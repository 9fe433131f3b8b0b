package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/paths"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

const maxSize = 1 << 30

// Probes reads a list of probes.
func Probes(text string) ([]string, error) { return chooseAll("probe", text, probes.Names()) }

// Sizes is a list of message sizes. The zero value stands for each probe's usual ones.
type Sizes struct {
	all []int
	// single are those that were written outside any range.
	single []int
}

// ParseSizes reads a list such as 8,1KiB:1MiB.
func ParseSizes(text string) (Sizes, error) {
	all, single, err := parseSeries(text, func(text string) (int, error) {
		size, err := units.ParseBytes(text)
		if size > maxSize {
			return 0, fmt.Errorf("%q is above %s, the largest size", text, units.Bytes(maxSize))
		}
		return size, err
	})
	return Sizes{all, single}, err
}

// Sweep gives a probe those of the sizes that it can take. It is an error if there are none.
func (s Sizes) Sweep(probe string) (results.Sweep, error) {
	info, _ := probes.Describe(probe)
	if info.SizeStep == 0 {
		return results.Sweep{Probe: probe, Sizes: []int{0}}, nil
	}
	if s.all == nil {
		s = usualSizes(info)
	}
	sizes := slices.DeleteFunc(slices.Clone(s.all), func(size int) bool { return !takes(info, size) })
	if len(sizes) == 0 {
		return results.Sweep{}, fmt.Errorf("%s needs %s, and none is given", probe, needs(info))
	}
	return results.Sweep{Probe: probe, Sizes: sizes}, nil
}

// Misfit returns an error if the probe cannot take a size that was written outside any range.
func (s Sizes) Misfit(probe string) error {
	info, _ := probes.Describe(probe)
	for _, size := range s.single {
		if info.SizeStep > 0 && !takes(info, size) {
			return misfit(info, size)
		}
	}
	return nil
}

// Runnable returns an error if none of the chosen paths can carry the probe. An empty choice allows any probe.
func Runnable(probe string, chosen []results.Path) error {
	oneSided := func(path results.Path) bool { return paths.Find(path).OneSided }
	if info, _ := probes.Describe(probe); info.OneSided && len(chosen) > 0 && !slices.ContainsFunc(chosen, oneSided) {
		able := strings.Join(paths.Names(func(d *transport.Driver) bool { return d.OneSided }), " or ")
		return fmt.Errorf("%s runs only on the %s path; add one to the paths", probe, able)
	}
	return nil
}

// usualSizes are the powers of two that the OSU Micro-Benchmarks measure by default.
func usualSizes(info probes.Info) Sizes {
	largest := 4 << 20
	if info.Collective {
		largest = 1 << 20
	}
	var s Sizes
	for size := 1; size <= largest; size *= 2 {
		s.all = append(s.all, size)
	}
	return s
}

func takes(info probes.Info, size int) bool {
	if info.SizeStep == 0 {
		return size == 0
	}
	return size >= info.MinSize && size%info.SizeStep == 0
}

func misfit(info probes.Info, size int) error {
	return fmt.Errorf("%s needs %s, so it cannot take %s", info.Name, needs(info), units.Bytes(size))
}

// needs says in words which sizes a probe takes.
func needs(info probes.Info) string {
	switch {
	case info.SizeStep == 0:
		return "the single size 0"
	case info.SizeStep == 1:
		return "sizes from " + units.Bytes(info.MinSize) + " up"
	case info.MinSize > 0:
		return "sizes that are multiples of " + units.Bytes(info.SizeStep) + ", above 0"
	}
	return "sizes that are multiples of " + units.Bytes(info.SizeStep)
}
