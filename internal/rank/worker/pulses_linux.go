package worker

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/internal/rank/engine"
)

// pulses is the memory that a worker shares with its agent: a pulse for each stream.
type pulses struct {
	streams []engine.Pulse
	mapping []byte
}

const pulseBytes = int(unsafe.Sizeof(engine.Pulse{}))

func (p *Process) makePulses(streams int) (*os.File, error) {
	fd, err := unix.MemfdCreate("mpibench-pulse", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("memfd_create: %w", err)
	}
	file := os.NewFile(uintptr(fd), "pulse")
	if err = file.Truncate(int64(streams * pulseBytes)); err == nil {
		p.pulses, err = mapPulses(fd)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func mapPulses(fd int) (pulses, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return pulses{}, err
	}
	mapping, err := unix.Mmap(fd, 0, int(stat.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return pulses{}, err
	}
	return pulses{unsafe.Slice((*engine.Pulse)(unsafe.Pointer(&mapping[0])), len(mapping)/pulseBytes), mapping}, nil
}
