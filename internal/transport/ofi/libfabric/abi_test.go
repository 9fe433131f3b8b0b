//go:build linux

package libfabric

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
	constantLine = regexp.MustCompile(`^#define ABI_(\w+) `)
	structLine   = regexp.MustCompile(`^struct abi_(\w+) \{(?: // (head|roomy))?`)
	functionLine = regexp.MustCompile(`^\t(.+)\(\*(\w+)\)(\(.*\));$`)
	fieldLine    = regexp.MustCompile(`^\t[\w ]+ \*?(\w+)(?:\[\d+\])?;$`)
	sizeRelation = map[string]string{"": "==", "head": "<=", "roomy": ">="}
)

// claims turns the lines of abi.h into conditions in C that hold if the real headers agree.
func claims(t *testing.T, header string) (conditions []string) {
	claim := func(format string, args ...any) { conditions = append(conditions, fmt.Sprintf(format, args...)) }
	inStruct := ""
	for line := range strings.SplitSeq(header, "\n") {
		constant, opening := constantLine.FindStringSubmatch(line), structLine.FindStringSubmatch(line)
		function := functionLine.FindStringSubmatch(strings.ReplaceAll(line, "abi_", ""))
		field := fieldLine.FindStringSubmatch(line)
		switch {
		case constant != nil:
			claim("ABI_%s == %[1]s", constant[1])
		case opening != nil:
			inStruct = opening[1]
			if inStruct != "functions" {
				claim("sizeof(struct abi_%s) %s sizeof(struct %[1]s)", inStruct, sizeRelation[opening[2]])
			}
		case line == "};" || inStruct == "":
			inStruct = ""
		case function != nil && inStruct == "functions":
			claim("__builtin_types_compatible_p(typeof(%s), %s%s)", function[2], function[1], function[3])
		case function != nil:
			claim("offsetof(struct abi_%s, %s) == offsetof(struct %[1]s, %[2]s)", inStruct, function[2])
			claim("__builtin_types_compatible_p(typeof(*(struct %s){0}.%s), %s%s)",
				inStruct, function[2], function[1], function[3])
		case field == nil:
			t.Fatalf("cannot read the field %q", line)
		case !strings.HasPrefix(field[1], "_"):
			claim("offsetof(struct abi_%s, %s) == offsetof(struct %[1]s, %[2]s)", inStruct, field[1])
			claim("sizeof((struct abi_%s){0}.%s) == sizeof((struct %[1]s){0}.%[2]s)", inStruct, field[1])
		}
	}
	return conditions
}

// complaints has the C compiler check the claims of a header.
func complaints(t *testing.T, header string) string {
	var source strings.Builder
	source.WriteString("#include <rdma/fi_cm.h>\n#include <rdma/fi_tagged.h>\n" + header)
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

func TestDeclarationsMatchTheRealHeaders(t *testing.T) {
	lab.Need(t, "cc")
	if _, err := os.Stat("/usr/include/rdma/fabric.h"); err != nil {
		lab.Missing(t, "libfabric-dev")
	}
	header, err := os.ReadFile("abi.h")
	if err != nil {
		t.Fatal(err)
	}
	if text := complaints(t, string(header)); text != "" {
		t.Fatal(text)
	}
	for right, wrong := range map[string]string{
		"ABI_FI_EP_RDM 3":               "ABI_FI_EP_RDM 2",
		"_other_sends[2]":               "_other_sends[1]",
		"(*close)(struct abi_fid *)":    "(*close)(void *, int)",
		"uint32_t (*fi_version)(void);": "uint64_t (*fi_version)(void);",
	} {
		if !strings.Contains(complaints(t, strings.Replace(string(header), right, wrong, 1)), "assert") {
			t.Errorf("%q in place of %q went unnoticed", wrong, right)
		}
	}
}
