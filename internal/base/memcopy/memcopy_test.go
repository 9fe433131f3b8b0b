package memcopy

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestCopyAgreesWithGoAtEveryLengthAndAlignment(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for i := range 1400 {
		n := i/2 + i%2*16000 // the longer ones are prefetched
		from, got, want := make([]byte, n+n%7), make([]byte, n+200), make([]byte, n+200)
		_, _ = random.Read(from)
		Copy(got[n%33:], from[n%7:])
		if copy(want[n%33:], from[n%7:]); !bytes.Equal(got, want) {
			t.Fatalf("length %d differs", n)
		}
	}
}
