package profile

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/mpibench/mpibench/internal/judge/timeline"
)

// A timeline holds so many calls of all ranks, unless the user gives a limit up to the most.
const (
	DefaultTimelineLimit = 1_000_000
	mostTimelineLimit    = 20_000_000
)

func (j Job) checkTimelineLimit() error {
	if j.Timeline && (j.TimelineLimit < 1 || j.TimelineLimit > mostTimelineLimit) {
		return fmt.Errorf("--timeline-limit %d is out of range; give a number of calls from 1 to %d",
			j.TimelineLimit, mostTimelineLimit)
	}
	return nil
}

// askForTimeline leaves the file that the shim looks for. A launcher might not pass a variable on.
func askForTimeline(spool string, limit int) error {
	return os.WriteFile(filepath.Join(spool, "timeline-limit"), []byte(strconv.Itoa(limit)), 0o644)
}

// traceHeader begins the file that write_trace in shim/spool.h writes.
type traceHeader struct {
	Began, Ended     time.Duration
	Slices, Messages int64
	Before, After    timeline.Offset
}

func readTrack(s *start, e end) (timeline.Track, error) {
	file, err := os.Open(s.stem + ".trace")
	if err != nil {
		return timeline.Track{}, err
	}
	defer file.Close()
	in := bufio.NewReader(file)
	var h traceHeader
	if err := binary.Read(in, binary.NativeEndian, &h); err != nil {
		return timeline.Track{}, err
	}
	track := timeline.Track{
		Host: s.Host, Began: h.Began, Ended: h.Ended, Before: h.Before, After: h.After,
		Calls: make([]string, len(e.Calls)), CutCalls: -h.Slices, Groups: map[int32]string{},
		Slices: make([]timeline.Slice, h.Slices), Messages: make([]timeline.Message, h.Messages),
	}
	for _, c := range e.Calls {
		track.Calls[c.Number] = c.Name
		track.CutCalls += c.Count
	}
	for id, runs := range e.Groups {
		digest := sha256.Sum256(fmt.Append(nil, runs))
		track.Groups[int32(id)] = string(digest[:])
	}
	err = binary.Read(in, binary.NativeEndian, track.Slices)
	return track, errors.Join(err, binary.Read(in, binary.NativeEndian, track.Messages))
}
