package transport

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// Pages is private memory outside the Go heap. A transport embeds it for its Allocate.
type Pages struct{ memory []byte }

// Allocate implements Transport.
func (p *Pages) Allocate(size int) (_ []byte, err error) {
	p.memory, err = sys.Map(Padded(size))
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes: %w", size, err)
	}
	return Aligned(p.memory, size), nil
}

// Free releases what Allocate returned.
func (p *Pages) Free() error { return sys.Unmap(p.memory) }
