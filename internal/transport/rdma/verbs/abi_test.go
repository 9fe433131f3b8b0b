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
	constantLine = regexp.MustCompile(`^\tABI_(\w+) = `)
	structLine   = regexp.MustCompile(`^struct abi_(\w+) \{(?: // (head|exact))?`)
	fieldLine    = regexp.MustCompile(`^\t(?:int \(\*(\w+)\)\(.*\)|[\w ]+ \*?(\w+)(?:\[\d+\])?);(?: // (.+))?$`)
	functionLine = regexp.MustCompile(`^\tF\((.+?), (\w+), \((.+?)\), `)
)

// claims turns the lines of abi.h into conditions in C that hold if the real header agrees.
func claims(t *testing.T, header string) (conditions []string) {
	claim := func(format string, args ...any) { conditions = append(conditions, fmt.Sprintf(format, args...)) }
	inStruct := ""
	for line := range strings.SplitSeq(header, "\n") {
		if m := constantLine.FindStringSubmatch(line); m != nil {
			claim("(int)ABI_%s == (int)IBV_%[1]s", m[1])
		} else if m := functionLine.FindStringSubmatch(line); m != nil {
			claim("__builtin_types_compatible_p(typeof(ibv_%s), %s(%s))", m[2], realTypes.Replace(m[1]), realTypes.Replace(m[3]))
		} else if m := structLine.FindStringSubmatch(line); m != nil {
			inStruct = m[1]
			claim("sizeof(struct abi_%s) %s sizeof(struct ibv_%[1]s)", inStruct, map[string]string{"": ">=", "head": "<=", "exact": "=="}[m[2]])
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
				claim("offsetof(struct abi_%s, %s) == offsetof(struct ibv_%[1]s, %[3]s)", inStruct, ours, theirs)
				claim("sizeof((struct abi_%s){0}.%s) == sizeof((struct ibv_%[1]s){0}.%[3]s)", inStruct, ours, theirs)
			}
		}
	}
	return conditions
}

var realTypes = strings.NewReplacer("abi_port_attr", "_compat_ibv_port_attr", "void *gid", "union ibv_gid *gid", "abi_", "ibv_")

// compile has the C compiler check the claims of a header, and returns its complaints.
func compile(t *testing.T, header string) (complaints string) {
	t.Helper()
	lab.Need(t, "cc")
	if _, err := os.Stat("/usr/include/infiniband/verbs.h"); err != nil {
		lab.Missing(t, "libibverbs-dev")
	}
	var source strings.Builder
	source.WriteString("#include <infiniband/verbs.h>\n" + header)
	for _, condition := range claims(t, header) {
		fmt.Fprintf(&source, "_Static_assert(%s, %[1]q);\n", condition)
	}
	cmd := exec.Command("cc", "-fsyntax-only", "-w", "-x", "c", "-")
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
	if complaints := compile(t, string(header)); complaints != "" {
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
		if !strings.Contains(compile(t, strings.Replace(string(header), right, wrong, 1)), "assert") {
			t.Errorf("%q in place of %q went unnoticed", wrong, right)
		}
	}
}
