//go:build linux && cgo

package rdma

// fifo is a queue in a ring, which allocates only to outgrow its first size.
type fifo[T any] struct {
	ring       []T // its length is a power of two
	head, size int
}

func newFifo[T any](capacity int) fifo[T] { return fifo[T]{ring: make([]T, capacity)} }

func (f *fifo[T]) at(i int) *T { return &f.ring[(f.head+i)&(len(f.ring)-1)] }

// push returns the place of a new last item.
func (f *fifo[T]) push() *T {
	if f.size == len(f.ring) {
		f.grow()
	}
	f.size++
	return f.at(f.size - 1)
}

// start pushes to a queue that is empty. Unlike push, it is inlined.
func (f *fifo[T]) start(item T) { f.ring[0], f.size = item, 1 }

func (f *fifo[T]) pop() {
	f.head++
	f.size--
	if f.size == 0 {
		f.head = 0 // a short queue stays within a few cache lines
	}
}

func (f *fifo[T]) grow() {
	ring := make([]T, 2*len(f.ring))
	for i := range f.size {
		ring[i] = *f.at(i)
	}
	f.ring, f.head = ring, 0
}
