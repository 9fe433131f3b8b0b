package transport

// Queue holds the buffers posted for one peer in one direction, oldest first.
// It reuses its space, so it allocates only until it has seen its longest window.
type Queue struct {
	buffers [][]byte
	head    int
	// Moved is how much of the oldest buffer has been dealt with.
	Moved int
}

// Push adds a buffer.
func (q *Queue) Push(buffer []byte) { q.buffers = append(q.buffers, buffer) }

// Empty reports whether nothing is queued.
func (q *Queue) Empty() bool { return len(q.buffers) == 0 }

// Oldest returns the whole of the oldest buffer.
func (q *Queue) Oldest() []byte { return q.buffers[q.head] }

// Advance counts n more bytes of the oldest buffer as moved, and drops it once all are.
func (q *Queue) Advance(n int) {
	q.Moved += n
	if q.Moved < len(q.buffers[q.head]) {
		return
	}
	q.Moved = 0
	q.head++
	if q.head == len(q.buffers) {
		q.buffers, q.head = q.buffers[:0], 0
	}
}
