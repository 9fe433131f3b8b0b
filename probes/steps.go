package probes

import "github.com/mpibench/mpibench/internal/schedule"

// The built-in probes address memory by offset, and ranks by their number in the job.

const (
	floatBytes = 4
	// largeVector is where collectives turn from the fewest steps to the fewest bytes.
	largeVector = 32 << 10
)

// alloc reserves a buffer, aligned as an application's would be.
func (b *Builder) alloc(size int) int {
	align := 64
	if size >= 4096 {
		align = 4096
	}
	offset := (b.built.Memory + align - 1) / align * align
	b.built.Memory = offset + size
	return offset
}

// input reserves a buffer that holds this rank's payload.
func (b *Builder) input(size int, content schedule.Content) int {
	offset := b.alloc(size)
	b.built.Inputs = append(b.built.Inputs, schedule.Region{Offset: offset, Length: size, Content: content, Source: b.rank})
	return offset
}

// expect says that a buffer must end up with a stretch of another rank's payload.
func (b *Builder) expect(offset, size, source, position int) {
	b.built.Outputs = append(b.built.Outputs, schedule.Region{Offset: offset, Length: size, Source: source, Position: position})
}

// expectSum says that a buffer must end up with a stretch of the sum over all ranks.
func (b *Builder) expectSum(offset, size, position int) {
	b.built.Outputs = append(b.built.Outputs, schedule.Region{Offset: offset, Length: size, Content: schedule.Sum, Position: position})
}

func (b *Builder) add(step schedule.Step) { b.built.Steps = append(b.built.Steps, step) }

func (b *Builder) send(peer, from, length int) {
	b.add(schedule.Step{Op: schedule.Send, Peer: peer, From: from, Length: length})
}

func (b *Builder) receive(peer, to, length int) {
	b.add(schedule.Step{Op: schedule.Receive, Peer: peer, To: to, Length: length})
}

func (b *Builder) wait() {
	if n := len(b.built.Steps); n > 0 && b.built.Steps[n-1].Op != schedule.Wait {
		b.add(schedule.Step{Op: schedule.Wait})
	}
}

func (b *Builder) copy(to, from, length int) {
	if length > 0 && to != from {
		b.add(schedule.Step{Op: schedule.Copy, To: to, From: from, Length: length})
	}
}

func (b *Builder) sum(to, from, with, length int) {
	if length > 0 {
		b.add(schedule.Step{Op: schedule.Reduce, To: to, From: from, With: with, Length: length})
	}
}

// library makes the schedule one call of the MPI library's, if that is the style, and reports whether it did.
func (b *Builder) library(op schedule.Op, to, from int) bool {
	if b.style != schedule.Library {
		return false
	}
	b.built.Algorithm = "library"
	b.add(schedule.Step{Op: op, To: to, From: from, Length: b.size})
	return true
}
