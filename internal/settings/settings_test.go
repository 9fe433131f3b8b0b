package settings

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/probes"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string][]int{
		"8,1KiB:4KiB":   {8, 1024, 2048, 4096},
		"0:4":           {0, 1, 2, 4},
		"3:20":          {3, 6, 12},
		"4 : 64 : x4":   {4, 16, 64},
		"1k:3k:+1k":     {1024, 2048, 3072},
		"64, 8, 8:16, ": {8, 16, 64},
		"1GiB:1GiB":     {1 << 30},
	} {
		if got, err := ParseSizes(text); !slices.Equal(got.all, want) || err != nil {
			t.Errorf("%q: got %v, %v, want %v", text, got.all, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "empty", "8:4": "backwards", "2GiB": "largest size", "1:1GiB:+1": "the limit", "1:8:+0": "no usable step",
		"1:8:x1": "no usable step", "1:8:4": "no usable step", "1:8:": "no usable step", "8:": "not a size",
		"1,024": "write 1024", "8-64": "not a size",
	} {
		if _, err := ParseSizes(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAcceptedSizesAlwaysFitTheirProbe(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"0", "1", "3", "4", "64", "k", "MiB", ":", ":", ",", ":x", ":+", " ", "."}
	accepted := 0
	for range 5000 {
		var text strings.Builder
		for range 1 + r.IntN(6) {
			text.WriteString(pieces[r.IntN(len(pieces))])
		}
		sizes, err := ParseSizes(text.String())
		if err != nil {
			continue
		}
		accepted++
		for _, name := range probes.Names() {
			info, _ := probes.Describe(name)
			sweep, err := sizes.Sweep(name)
			wrong := func(size int) bool { return size < info.MinSize || size > maxSize || size%max(info.SizeStep, 1) != 0 }
			if err == nil && (len(sweep.Sizes) == 0 || !slices.IsSorted(sweep.Sizes) || slices.ContainsFunc(sweep.Sizes, wrong)) {
				t.Fatalf("%q gave %+v", text.String(), sweep)
			}
		}
	}
	if accepted < 100 {
		t.Errorf("only %d lists were accepted", accepted)
	}
}

func TestSuggestions(t *testing.T) {
	for typed, want := range map[string]string{
		"latnecy": "did you mean latency?", "osu_bw": "did you mean bandwidth?", "all_reduce": "did you mean allreduce?", "ping": "use one of latency,",
	} {
		if _, err := Probes(typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", typed, err, want)
		}
	}
	if got, err := Probes("Message_Rate, barrier,BARRIER"); !slices.Equal(got, []string{"message-rate", "barrier"}) {
		t.Errorf("got %v, %v", got, err)
	}
}
