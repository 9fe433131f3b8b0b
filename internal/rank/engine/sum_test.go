package engine

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSumAtEveryLengthAndAlignment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 200 {
		vector := func() []float32 {
			v := make([]float32, n+9)
			for i := range v {
				v[i] = random.Float32()
			}
			return v[random.IntN(8):][:n+1]
		}
		a, b := vector(), vector()
		want := slices.Clone(a) // the last element must stay as it is
		for i := range n {
			want[i] += b[i]
		}
		if sum(a[:n], a[:n], b[:n]); !slices.Equal(a, want) {
			t.Fatalf("length %d: got %v, want %v", n, a, want)
		}
	}
}

func BenchmarkSum(b *testing.B) {
	for name, kernel := range map[string]func(to, a, b []float32){"vector": sum, "portable": sumPortable} {
		b.Run(name, func(b *testing.B) {
			x, y := make([]float32, 32<<10), make([]float32, 32<<10)
			b.SetBytes(4 * int64(len(x)))
			for b.Loop() {
				kernel(x, x, y)
			}
		})
	}
}
