package settings

import (
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestRepeatsMayBeARange(t *testing.T) {
	plan := results.Plan{}
	if err := setRepeats(&plan, "10 - 60"); err != nil || plan.LeastRepeats != 10 || plan.Repeats != 60 {
		t.Errorf("got %+v, %v", plan, err)
	}
	if err := setRepeats(&plan, "3"); err != nil || plan.LeastRepeats != 0 || plan.Repeats != 3 {
		t.Errorf("a number after a range gave %+v, %v", plan, err)
	}
	for text, want := range map[string]string{
		"60-10": "from 60 to", "-3": `"-3" is not`, "0-5": "from 1 to", "5-": "from 5",
	} {
		if err := setRepeats(&plan, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestVariablesKeepTheirCommas(t *testing.T) {
	plan := results.Plan{Environment: []string{"A=1", "UCX_TLS=tcp"}}
	err := setEnvironment(&plan, "UCX_TLS=rc,sm, B=,C=x=y")
	if want := []string{"A=1", "UCX_TLS=rc,sm", "B=", "C=x=y"}; err != nil || !slices.Equal(plan.Environment, want) {
		t.Errorf("got %q, %v", plan.Environment, err)
	}
	for _, text := range []string{"", "A", "1A=2", "rc,A=1", "A=1\nB=2", "$(id)=1"} {
		if setEnvironment(&plan, text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
