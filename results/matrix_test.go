package results

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
)

func TestAMatrixIsSavedAsPairs(t *testing.T) {
	r := &Result{
		Kind: KindImport, Pairs: []Pair{{From: "<a>", To: "b", BandwidthMBPerS: 1}},
		Matrix: &Matrix{Hosts: []string{"b", "c"}, Path: PathMPI, Cells: []Cell{{0, 1, 1.5, 100}, {1, 0, 0, 200}}},
	}
	var file bytes.Buffer
	if err := r.Write(&file); err != nil {
		t.Fatal(err)
	}
	read, err := Read(&file)
	if err != nil {
		t.Fatal(err)
	}
	want := append(slices.Clone(r.Pairs),
		Pair{From: "b", To: "c", Path: PathMPI, Round: 1, LatencyMicroseconds: 1.5, BandwidthMBPerS: 100},
		Pair{From: "c", To: "b", Path: PathMPI, Round: 2, BandwidthMBPerS: 200})
	if !reflect.DeepEqual(read.Pairs, want) || read.Matrix != nil {
		t.Errorf("got %+v, want %+v", read.Pairs, want)
	}
}
