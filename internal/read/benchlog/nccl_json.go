package benchlog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"
)

// ncclDocument is the file that nccl-tests writes for -J.
type ncclDocument struct {
	StartTime string `json:"start_time"`
	Args      []string
	Env       []string
	Config    struct {
		Threads    jsonFigure `json:"nthreads"`
		GPUs       jsonFigure `json:"ngpus"`
		Aggregated jsonFigure `json:"aggregated_iterations"`
		Graph      jsonFigure `json:"graph"`
		Blocking   string     `json:"blocking_collectives"`
		// Devices has the first GPU of each process, not each rank.
		Devices []struct {
			Group    jsonFigure
			Hostname string
			Model    string `json:"device_info"`
		}
	}
	Results []struct {
		Size, Count       jsonFigure
		Type, Redop, Root string
		OutOfPlace        *ncclTiming `json:"out_of_place"`
		InPlace           *ncclTiming `json:"in_place"`
	}
	OutOfBounds struct{ Count jsonFigure } `json:"out_of_bounds"`
	Errors      []string
}

type ncclTiming struct {
	Time         jsonFigure
	CPUTime      jsonFigure  `json:"cpu_time"`
	Bandwidth    jsonFigure  `json:"alg_bw"`
	BusBandwidth jsonFigure  `json:"bus_bw"`
	Wrong        *jsonFigure `json:"nwrong"`
}

func (t *ncclTiming) wrong() bool { return t != nil && t.Wrong != nil && *t.Wrong > 0 }

func (s *source) readNCCLJSON(d document) error {
	var doc ncclDocument
	if err := json.Unmarshal([]byte(d.text), &doc); err != nil {
		return err
	}
	if date, err := time.Parse(time.DateTime, doc.StartTime); err == nil { // local time, in an unknown zone
		s.date(date)
	}
	run := ncclRun{
		blocking: doc.Config.Blocking == "true", printsOperation: true,
		graphLaunches: doc.Config.Graph.size(), aggregated: doc.Config.Aggregated.size(),
	}
	if len(doc.Args) > 0 {
		run.command.args = doc.Args[1:]
		if m := programWord().FindStringSubmatch(path.Base(doc.Args[0])); m != nil {
			run.program = m[1]
		}
	}
	run.command.settings = settingsIn(doc.Env)
	run.common = hints{command: run.command}.newTable(line{number: d.line, text: strings.Join(doc.Args, " ")})
	perProcess := min(max(doc.Config.Threads.size(), 1), 1024) * min(max(doc.Config.GPUs.size(), 1), 1024)
	for _, device := range doc.Config.Devices {
		run.place(device.Group.size(), device.Hostname, device.Model, perProcess)
	}
	if n := doc.OutOfBounds.Count.size(); n > 0 {
		run.failure = line{number: d.line, text: fmt.Sprintf("out_of_bounds: %d", n)}
	}
	for _, message := range nonEmpty(doc.Errors) {
		s.skips.addLogged(line{number: d.line, text: message, raw: message})
	}
	doc.addRows(&run, d.line)
	s.keepNCCL(run)
	return nil
}

// addRows takes the out-of-place times, or the in-place ones of a run that has no others.
func (doc *ncclDocument) addRows(run *ncclRun, lineNumber int) {
	run.inPlace = len(doc.Results) > 0 && doc.Results[0].OutOfPlace == nil
	for _, result := range doc.Results {
		timing := result.OutOfPlace
		if run.inPlace {
			timing = result.InPlace
		}
		timing = cmp.Or(timing, &ncclTiming{})
		_, rooted := number(strings.TrimSpace(result.Root))
		run.cpuTime = run.cpuTime || timing.CPUTime > 0
		run.rows = append(run.rows, ncclRow{
			line: line{number: lineNumber, text: fmt.Sprintf("size %d, %s", result.Size.size(), result.Type)},
			size: result.Size.size(), elements: result.Count.size(),
			datatype: datatypeName(result.Type), operation: cmp.Or(result.Redop, "none"), rooted: rooted,
			wrong:            result.OutOfPlace.wrong() || result.InPlace.wrong(),
			inPlaceUnchecked: timing.Wrong != nil && result.InPlace != nil && result.InPlace.Wrong == nil,
			time:             float64(cmp.Or(timing.Time, timing.CPUTime)),
			bandwidth:        float64(timing.Bandwidth), busBandwidth: float64(timing.BusBandwidth),
		})
	}
}
