package probetest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

func TestEveryBuiltInProbe(t *testing.T) {
	for _, name := range builtIn {
		t.Run(name, func(t *testing.T) { Check(t, name) })
	}
}

var builtIn = probes.Names()

// failure records what Check would fail a test with.
type failure struct {
	testing.TB
	message string
}

func (f *failure) Fatalf(format string, args ...any) {
	f.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestMistakesInAProbeAreNamed(t *testing.T) {
	// shift sends to the next rank, with the mistake that it is asked for.
	shift := func(mistake string) func(*probes.Builder) {
		return func(b *probes.Builder) {
			next, previous := (b.Rank()+1)%b.Ranks(), (b.Rank()+b.Ranks()-1)%b.Ranks()
			out, in, source := b.Input(b.Size()), b.Alloc(b.Size()), previous
			switch mistake {
			case "names rank":
				next = b.Rank() + 1
			case "wrong data":
				source = b.Rank()
			case "bytes, and rank":
				out = out.Slice(0, b.Size()/2)
			}
			b.Receive(previous, in)
			if mistake == "waits forever" {
				b.Wait()
			}
			b.Send(next, out)
			if mistake != "no rank calls Expect" {
				b.Expect(in, source)
			}
		}
	}
	mistakes := []string{"", "names rank", "wrong data", "bytes, and rank", "waits forever", "no rank calls Expect"}
	for i, mistake := range mistakes {
		for _, party := range []probes.Party{probes.OnePair, probes.AllPairs, probes.Everyone} {
			name := fmt.Sprintf("shift-%d-%d", i, party)
			if _, known := probes.Describe(name); !known { // the test may run more than once
				probes.Register(probes.Probe{Name: name, Unit: results.Microseconds, SizeStep: 1, Party: party, Build: shift(mistake)})
			}
			f, done := &failure{TB: t}, make(chan struct{})
			go func() {
				defer close(done)
				Check(f, name)
			}()
			<-done
			if !strings.Contains(f.message, mistake) || mistake == "" && f.message != "" {
				t.Errorf("%s: got %q, want %q", name, f.message, mistake)
			}
		}
	}
}
