package main

import (
	"encoding/json"
	"errors"
	"io"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/internal/render/view"
)

// FuzzAdvise checks that whatever is accepted as a workload gives a page or a reason.
func FuzzAdvise(f *testing.F) {
	addSeedFiles(f, "internal/read/workload/testdata/*")
	standard, errStandard := advise.FromReference(advise.DefaultReference(advise.Standard))
	rdma, errRDMA := advise.FromReference(advise.DefaultReference(advise.RDMA))
	if err := errors.Join(errStandard, errRDMA); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data []byte, onRDMA bool) {
		w, err := workload.Read("job", data)
		if err != nil || w.Place(0) != nil {
			return
		}
		q := advise.Question{Workloads: []*workload.Workload{w}, Standard: standard, RDMA: rdma, Prices: advise.Prices{Standard: 2, RDMA: 3}}
		if onRDMA {
			q.ProfiledOn = advise.RDMA
		}
		a, err := q.Answer()
		if err != nil {
			return
		}
		if err := errors.Join(json.NewEncoder(io.Discard).Encode(a), view.Advice(a).WriteText(io.Discard)); err != nil {
			t.Fatal(err)
		}
		for _, o := range a.Options {
			if o.SecondsLow < 0 || o.SecondsLow > o.Seconds || o.Seconds > o.SecondsHigh {
				t.Errorf("the range does not hold the estimate: %+v", o)
			}
		}
	})
}
