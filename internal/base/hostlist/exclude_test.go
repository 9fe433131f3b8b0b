package hostlist

import (
	"fmt"
	"testing"
)

func TestExclude(t *testing.T) {
	hosts, _ := Parse("n[1-3].example.org,N4,n5-ib,10.0.0.1")
	kept, unmatched, err := Exclude(hosts, "n[2,4-5],n3.example.org,10")
	if got := fmt.Sprint(Names(kept), unmatched, err); got != "[n1.example.org n5-ib 10.0.0.1] [n5 10] <nil>" {
		t.Error(got)
	}
	if _, _, err := Exclude(hosts[:1], "n1"); err == nil {
		t.Error("no host is left, which would mean this host")
	}
}
