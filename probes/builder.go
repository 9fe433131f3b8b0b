package probes

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/schedule"
)

// Builder gathers one rank's steps for one iteration. Its ranks are those that take part, numbered from 0.
//
// Messages between two ranks arrive in order, and each must meet a receive of the same length.
// An iteration runs again and again with no reset, so it must leave its inputs as they were.
// A method that is given a rank that does not exist panics.
type Builder struct {
	probe string
	// rank is the number in the whole job, and all holds the ranks that take part.
	rank int
	all  group
	// These are as in schedule.Spec.
	hosts        []int
	style        schedule.Style
	size, window int
	distinct     bool

	built schedule.Schedule
}

// Buffer is a stretch of a rank's memory.
type Buffer struct{ offset, length int }

// Slice returns a buffer's bytes from start up to end. It panics if they lie outside the buffer.
func (b Buffer) Slice(start, end int) Buffer {
	if start < 0 || end < start || end > b.length {
		panic(fmt.Sprintf("probes: bytes %d to %d lie outside a buffer of %d", start, end, b.length))
	}
	return Buffer{b.offset + start, end - start}
}

// Rank returns the number of the rank whose steps these are.
func (b *Builder) Rank() int { return b.all.me }

// Ranks returns how many ranks take part. In pairs, rank r of the first half is joined with r + Ranks()/2.
func (b *Builder) Ranks() int { return b.all.size() }

// Size returns the message size that is being measured, in bytes.
func (b *Builder) Size() int { return b.size }

// Window returns how many messages one iteration of a stream must send.
func (b *Builder) Window() int { return b.window }

// Input reserves a buffer that holds the start of this rank's payload, which differs from every other rank's.
func (b *Builder) Input(length int) Buffer { return Buffer{b.input(length, schedule.Noise), length} }

// Alloc reserves a buffer to receive or copy into.
func (b *Builder) Alloc(length int) Buffer { return Buffer{b.alloc(length), length} }

// Send posts a message to another rank. The buffer must not change before the next Wait.
func (b *Builder) Send(to int, message Buffer) { b.send(b.peer(to), message.offset, message.length) }

// Receive posts a receive from another rank. The buffer holds the message after the next Wait.
func (b *Builder) Receive(from int, into Buffer) { b.receive(b.peer(from), into.offset, into.length) }

// Wait finishes all that was posted. An iteration ends with one, whether or not Build adds it.
func (b *Builder) Wait() { b.wait() }

// Copy copies as much as the shorter buffer holds. The two must not overlap. The mpi path skips a probe that copies.
func (b *Builder) Copy(to, from Buffer) { b.copy(to.offset, from.offset, min(to.length, from.length)) }

// Expect says that after each iteration a buffer holds the start of a rank's payload. A run fails if it does not.
func (b *Builder) Expect(buffer Buffer, source int) { b.ExpectAt(buffer, source, 0) }

// ExpectAt is Expect for the part of the payload that begins at a position, in bytes.
func (b *Builder) ExpectAt(buffer Buffer, source, position int) {
	b.expect(buffer.offset, buffer.length, b.inJob(source), position)
}

// inJob turns a participant's number into its rank in the whole job.
func (b *Builder) inJob(rank int) int {
	if rank < 0 || rank >= b.Ranks() {
		panic(fmt.Sprintf("probe %s names rank %d of %d", b.probe, rank, b.Ranks()))
	}
	return b.all.ranks[rank]
}

func (b *Builder) peer(rank int) int {
	if rank == b.Rank() {
		panic(fmt.Sprintf("probe %s has rank %d of %d talk to itself; use Copy", b.probe, rank, b.Ranks()))
	}
	return b.inJob(rank)
}

// finish waits for any message that is still posted.
func (b *Builder) finish() {
	for _, step := range slices.Backward(b.built.Steps) {
		switch step.Op {
		case schedule.Wait:
			return
		case schedule.Send, schedule.Receive:
			b.wait()
			return
		}
	}
}
