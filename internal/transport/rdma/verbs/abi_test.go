//go:build linux

package verbs

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

var (
	constantLine = regexp.MustCompile(`^\t((?:ABI|CMA)_\w+) = `)
	structLine   = regexp.MustCompile(`^struct ((?:abi|cma)_\w+) \{(?: // (head|exact))?`)
	fieldLine    = regexp.MustCompile(`^\t(?:int \(\*(\w+)\)\(.*\)|[\w ]+ \*?(\w+)(?:\[\d+\])?);(?: // (.+))?$`)
	functionLine = regexp.MustCompile(`^\tF\((.+?), (\w+), \((.+?)\), `)
)

// claims turns the lines of one of our headers into conditions in C that hold if the real one agrees.
// The library's functions start with the prefix.
func claims(t *testing.T, header, prefix string) (conditions []string) {
	claim := func(format string, args ...any) { conditions = append(conditions, fmt.Sprintf(format, args...)) }
	inStruct := ""
	for line := range strings.SplitSeq(header, "\n") {
		if m := constantLine.FindStringSubmatch(line); m != nil {
			claim("(int)%s == (int)%s", m[1], realNames.Replace(m[1]))
		} else if m := functionLine.FindStringSubmatch(line); m != nil {
			claim("__builtin_types_compatible_p(typeof(%s), %s(%s))", prefix+m[2], realTypes.Replace(m[1]), realTypes.Replace(m[3]))
		} else if m := structLine.FindStringSubmatch(line); m != nil {
			inStruct = m[1]
			relation := map[string]string{"": ">=", "head": "<=", "exact": "=="}[m[2]]
			claim("sizeof(struct %s) %s sizeof(struct %s)", inStruct, relation, realNames.Replace(inStruct))
		} else if line == "};" {
			inStruct = ""
		} else if inStruct != "" {
			m := fieldLine.FindStringSubmatch(line)
			if m == nil {
				t.Fatalf("cannot read the field %q", line)
			}
			ours, theirs := m[1]+m[2], m[3]
			if theirs == "" {
				theirs = ours
			}
			if !strings.HasPrefix(ours, "_") {
				realStruct := realNames.Replace(inStruct)
				claim("offsetof(struct %s, %s) == offsetof(struct %s, %s)", inStruct, ours, realStruct, theirs)
				claim("sizeof((struct %s){0}.%s) == sizeof((struct %s){0}.%s)", inStruct, ours, realStruct, theirs)
			}
		}
	}
	return conditions
}

var (
	realNames = strings.NewReplacer("abi_", "ibv_", "ABI_", "IBV_", "cma_", "rdma_", "CMA_", "RDMA_")
	realTypes = strings.NewReplacer("abi_port_attr", "_compat_ibv_port_attr", "void *gid", "union ibv_gid *gid",
		"abi_", "ibv_", "cma_", "rdma_")
)

// compile has the C compiler check the claims of a header, and returns its complaints.
func compile(t *testing.T, header, prefix string) (complaints string) {
	t.Helper()
	lab.Need(t, "cc")
	if _, err := os.Stat("/usr/include/rdma/rdma_cma.h"); err != nil {
		lab.Missing(t, "librdmacm-dev")
	}
	var source strings.Builder
	source.WriteString("#include <rdma/rdma_cma.h>\n" + header)
	for _, condition := range claims(t, header, prefix) {
		fmt.Fprintf(&source, "_Static_assert(%s, %[1]q);\n", condition)
	}
	cmd := exec.Command("cc", "-fsyntax-only", "-w", "-I.", "-x", "c", "-")
	cmd.Stdin = strings.NewReader(source.String())
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Sprintf("%v\n%s", err, output)
	}
	return ""
}

func TestDeclarationsMatchTheRealHeader(t *testing.T) {
	header, err := os.ReadFile("abi.h")
	if err != nil {
		t.Fatal(err)
	}
	if complaints := compile(t, string(header), "ibv_"); complaints != "" {
		t.Fatal(complaints)
	}
	for right, wrong := range map[string]string{
		"ABI_QPT_RC = 2":        "ABI_QPT_RC = 3",
		"_before_post[12]":      "_before_post[11]",
		"uint16_t dlid":         "uint8_t dlid",
		"_source[5]":            "_source[7]",
		"_other_operations[7]":  "_other_operations[6]",
		"size_t length, int ac": "int length, int ac",
	} {
		if !strings.Contains(compile(t, strings.Replace(string(header), right, wrong, 1), "ibv_"), "assert") {
			t.Errorf("%q in place of %q went unnoticed", wrong, right)
		}
	}
}

func TestManagerDeclarationsMatchTheRealHeader(t *testing.T) {
	header, err := os.ReadFile("cm_abi.h")
	if err != nil {
		t.Fatal(err)
	}
	if complaints := compile(t, string(header), "rdma_"); complaints != "" {
		t.Fatal(complaints)
	}
	if !strings.Contains(compile(t, strings.Replace(string(header), "_route[39]", "_route[38]", 1), "rdma_"), "assert") {
		t.Error("a wrong offset went unnoticed")
	}
}
