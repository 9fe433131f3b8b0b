package setup

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/results"
)

// readLimits fills in the limits that a job would inherit from this process, and the state of /dev/shm.
func readLimits(ctx context.Context, s *results.Setup) {
	s.Memlock = limit(unix.RLIMIT_MEMLOCK)
	s.OpenFiles = inheritedOpenFiles(ctx)
	s.SharedMemory = sharedMemory("/dev/shm")
}

func limit(resource int) *results.Limit {
	var l unix.Rlimit
	if unix.Getrlimit(resource, &l) != nil {
		return nil
	}
	bound := func(value uint64) *int64 {
		if value > math.MaxInt64 {
			return nil
		}
		return new(int64(value))
	}
	return &results.Limit{Soft: bound(l.Cur), Hard: bound(l.Max)}
}

// inheritedOpenFiles asks a child: Go raises its own soft limit at start-up, and restores it only for children.
func inheritedOpenFiles(ctx context.Context) *results.Limit {
	l := limit(unix.RLIMIT_NOFILE)
	soft, err := strconv.ParseInt(output(ctx, "/bin/sh", "-c", "ulimit -Sn"), 10, 64)
	if l == nil || err != nil {
		return nil
	}
	l.Soft = &soft
	return l
}

func sharedMemory(folder string) *results.SharedMemory {
	var stat unix.Statfs_t
	if err := unix.Statfs(folder, &stat); err != nil {
		return &results.SharedMemory{Error: err.Error()}
	}
	shm := &results.SharedMemory{Size: int64(stat.Blocks) * stat.Bsize, Free: int64(stat.Bavail) * stat.Bsize}
	file, err := os.CreateTemp(folder, "mpibench-")
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		shm.Error = failure.Err.Error()
	} else if err == nil {
		_ = errors.Join(os.Remove(file.Name()), file.Close())
	}
	return shm
}
