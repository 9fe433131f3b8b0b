// Package tracefile writes a timeline in Chrome's Trace Event Format, which Perfetto opens.
package tracefile

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/mpibench/mpibench/internal/judge/timeline"
)

// microseconds is the format's unit. It is written to the nanosecond.
type microseconds time.Duration

func (m microseconds) String() string { return fmt.Sprintf("%d.%03d", m/1000, m%1000) }

// Write gives each rank a process, with a track for each of its threads that called MPI. Viewers take process 0
// for the kernel's idle task, so a rank's process is its number plus one.
func Write(w io.Writer, t *timeline.Timeline) error {
	out := bufio.NewWriter(w)
	about := t.Summary
	about.Lanes = nil
	fmt.Fprintf(out, `{"displayTimeUnit":"ns","otherData":%s,"traceEvents":[`, asJSON(about))
	separator := "\n"
	event := func(rank int, thread int32, format string, values ...any) {
		fmt.Fprintf(out, `%s{"pid":%d,"tid":%d,`, separator, rank+1, threadID(rank, thread, len(t.Tracks)))
		fmt.Fprintf(out, format+"}", values...)
		separator = ",\n"
	}
	for rank, track := range t.Tracks {
		name := asJSON(fmt.Sprintf("rank %d on %s", rank, track.Host))
		event(rank, 1, `"ph":"M","name":"process_name","args":{"name":%s}`, name)
		event(rank, 1, `"ph":"M","name":"process_sort_index","args":{"sort_index":%d}`, rank)
		event(rank, 1, `"ph":"M","name":"thread_name","args":{"name":"rank %d"}`, rank)
		for _, s := range track.Slices {
			event(rank, s.Thread, `"ph":"X","cat":"mpi","name":%q,"ts":%v,"dur":%v`,
				track.Calls[s.Call], microseconds(s.Began), microseconds(s.Ended-s.Began))
		}
		if track.CutCalls > 0 && len(track.Slices) > 0 {
			event(rank, 1, `"ph":"i","s":"t","name":"%d later calls were cut","ts":%v`,
				track.CutCalls, microseconds(track.Slices[len(track.Slices)-1].Ended))
		}
	}
	for i, a := range t.Arrows {
		const flow = `"cat":"message","name":"message","id":%d,"ts":%v`
		from, to := t.At(a.From), t.At(a.To)
		event(int(a.From.Rank), from.Thread, `"ph":"s",`+flow+`,"args":{"bytes":%d}`, i+1, microseconds(from.Began), a.Bytes)
		event(int(a.To.Rank), to.Thread, `"ph":"f","bp":"e",`+flow, i+1, microseconds(to.Arrival()))
	}
	fmt.Fprint(out, "\n]}\n")
	return out.Flush()
}

// threadID is unique in the job, and that of a rank's first thread is its process's, as on Linux.
func threadID(rank int, thread int32, ranks int) int { return int(thread-1)*ranks + rank + 1 }

func asJSON[T any](value T) []byte {
	text, _ := json.Marshal(value) // strings and numbers cannot fail
	return text
}
