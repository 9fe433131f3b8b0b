package engine

import "golang.org/x/sys/cpu"

// avxStep is how many elements one turn of sumAVX's loop adds.
const avxStep = 32

func sum(to, a, b []float32) {
	done := 0
	if len(to) >= avxStep && cpu.X86.HasAVX {
		done = len(to) / avxStep * avxStep
		sumAVX(&to[0], &a[0], &b[0], done)
	}
	sumPortable(to[done:], a[done:], b[done:])
}

//go:noescape
func sumAVX(to, a, b *float32, n int)
