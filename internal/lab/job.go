package lab

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// InJob hides any batch job or launcher that the test itself runs in, and then sets NAME=VALUE pairs.
func InJob(t *testing.T, pairs string) {
	t.Helper()
	ofJob := regexp.MustCompile(`^(SLURM|OMPI|PMIX?|PBS|LSB|PE|OAR|AZ_BATCH|CCP|FLUX|PALS)_|^MPI_LOCAL`)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); ofJob.MatchString(name) {
			t.Setenv(name, "")
		}
	}
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}
