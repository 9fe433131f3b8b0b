package setup

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

const (
	mebibyte = 1 << 20
	// unusableMemlock covers the kernel's defaults of 64 KiB and 8 MiB.
	unusableMemlock = 16 * mebibyte
	leastOpenFiles  = 1024
	// A container's default /dev/shm of 64 MiB is known to be too little, and more ranks need more.
	leastSharedMemory  = 128 * mebibyte
	sharedMemoryPerCPU = 8 * mebibyte
)

const limitAdvice = "Raise it where jobs start: %s in the systemd unit of slurmd or the like, " +
	"which ignores limits.conf, and %s in /etc/security/limits.conf for ssh."

// softLimit returns the limit that a job gets. It returns false if that is unlimited or unknown.
func softLimit(l *results.Limit) (int64, bool) {
	if l == nil || l.Soft == nil {
		return 0, false
	}
	return *l.Soft, true
}

func describeLimit(l *results.Limit, write func(int64) string) string {
	if value, ok := softLimit(l); ok {
		return write(value)
	}
	return when(l != nil, "unlimited")
}

// roundedSize rounds down to a unit that people read.
func roundedSize(bytes int64) string {
	for _, unit := range []int64{1 << 30, mebibyte, 1 << 10} {
		if bytes >= 10*unit {
			return units.Bytes(int(bytes / unit * unit))
		}
	}
	return units.Bytes(int(bytes))
}

func hasRDMA(h results.Host) bool { return slices.ContainsFunc(h.RDMAPorts, isActive) }

func checkMemlock(e *exam) string {
	unusable, low := tally{}, tally{}
	for _, h := range e.hosts {
		limit, limited := softLimit(h.Setup.Memlock)
		if !limited || !hasRDMA(h) || limit >= max(h.Memory/2, unusableMemlock) {
			continue
		}
		complaint := "a job may lock only " + roundedSize(limit) +
			" of memory (ulimit -l), and RDMA locks every buffer that it sends"
		switch {
		case h.Setup.Root:
			low.add(h.Name, complaint+". Root, who ran this check, is exempt")
		case limit < unusableMemlock:
			unusable.add(h.Name, complaint)
		default:
			low.add(h.Name, complaint)
		}
	}
	advice := fmt.Sprintf(limitAdvice, "LimitMEMLOCK=infinity", "'* - memlock unlimited'")
	e.report(fail, "memlock-low", advice, unusable)
	e.report(warn, "memlock-low", advice, low)
	seen := e.tally(func(h results.Host) string { return describeLimit(h.Setup.Memlock, roundedSize) }).String()
	return seen + when(seen != "" && !slices.ContainsFunc(e.hosts, hasRDMA), ", which matters only with RDMA")
}

func checkOpenFiles(e *exam) string {
	const spare = 64
	ranks := 0
	for _, h := range e.hosts {
		ranks += h.CPUs
	}
	advice := fmt.Sprintf(limitAdvice, "LimitNOFILE=131072", "'* - nofile 131072'")
	e.reportEach(warn, "open-files-low", advice, func(h results.Host) string {
		limit, limited := softLimit(h.Setup.OpenFiles)
		complaint := fmt.Sprintf("a job may open only %d files (ulimit -n)", limit)
		needsSockets := !hasRDMA(h) && len(e.hosts) > 1 && ranks+spare > leastOpenFiles
		if limited && needsSockets && limit < int64(ranks+spare) {
			return fmt.Sprintf("%s. Over TCP a rank can need a socket for each of %d ranks, one on every CPU",
				complaint, ranks)
		}
		return when(limited && limit < leastOpenFiles,
			fmt.Sprintf("%s, which is below the usual %d", complaint, leastOpenFiles))
	})
	return e.tally(func(h results.Host) string {
		return describeLimit(h.Setup.OpenFiles, func(n int64) string { return strconv.FormatInt(n, 10) })
	}).String()
}

func checkSharedMemory(e *exam) string {
	broken, small := tally{}, tally{}
	var free []int64
	for _, h := range e.hosts {
		shm := h.Setup.SharedMemory
		switch want := max(leastSharedMemory, int64(h.CPUs)*sharedMemoryPerCPU); {
		case shm == nil:
		case shm.Error != "":
			broken.add(h.Name, "/dev/shm cannot be written: "+shm.Error)
		case shm.Size == 0: // a tmpfs with no limit
		case shm.Free < sharedMemoryPerCPU:
			broken.add(h.Name,
				fmt.Sprintf("/dev/shm has only %s free, of %s", roundedSize(shm.Free), roundedSize(shm.Size)))
		case shm.Free < want:
			small.add(h.Name, fmt.Sprintf("/dev/shm has %s free, and a rank on every CPU can need %s",
				roundedSize(shm.Free), roundedSize(want)))
		}
		if shm != nil && shm.Size > 0 {
			free = append(free, shm.Free)
		}
	}
	const advice = "MPI then crashes with SIGBUS, or falls back to TCP. Remove what old jobs left there, " +
		"or enlarge it: mount -o remount,size=50% /dev/shm, or --shm-size for a container."
	e.report(fail, "shm-small", advice, broken)
	e.report(warn, "shm-small", advice, small)
	if len(free) == 0 {
		return ""
	}
	return when(len(free) > 1, "at least ") + roundedSize(slices.Min(free)) + " free"
}
