package engine

// sumPortable sets to = a + b. The slices are equally long, and to may be either of the others.
func sumPortable(to, a, b []float32) {
	a, b = a[:len(to)], b[:len(to)]
	for i := range to {
		to[i] = a[i] + b[i]
	}
}
