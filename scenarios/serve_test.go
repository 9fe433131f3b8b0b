package scenarios

import (
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestRunStartsNothingWithoutServe(t *testing.T) {
	defer serveCalled.Store(serveCalled.Swap(false))
	if _, err := Run(t.Context(), results.Plan{}, Options{}); err == nil || !strings.Contains(err.Error(), "Serve") {
		t.Errorf("got %v", err)
	}
}
