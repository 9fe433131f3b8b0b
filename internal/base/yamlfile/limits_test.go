package yamlfile

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func TestMemoryStaysInStepWithTheFile(t *testing.T) {
	const budget = 100 << 20
	longKey := strings.Repeat("k", 30000)
	for name, text := range map[string]string{
		"lists":           "a:\n" + strings.Repeat("-  ", 20000) + "x\n",
		"brackets":        strings.Repeat("[", 30000) + strings.Repeat("]", 30000),
		"open brackets":   strings.Repeat("{a: ", 15000),
		"lists in a list": "[" + strings.Repeat("-  ", 20000) + "x]",
		"explicit keys":   strings.Repeat("? ", 30000) + "x\n",
		"a long key":      longKey + ": [" + strings.Repeat("a,", 15000) + "]",
		"explicit long":   "? " + longKey + "\n: [" + strings.Repeat("a,", 15000) + "]",
		"commented long":  "? " + longKey + " # note\n: [" + strings.Repeat("a,", 15000) + "]",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse([]byte(text))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > budget {
			t.Errorf("%s: took %d MB, and gave %v", name, used>>20, err)
		}
	}
}

func TestManyEntriesAreNotNesting(t *testing.T) {
	var text strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&text, "- {call: send, size: [%d]}\n", i)
	}
	if root, err := Parse([]byte("traffic:\n" + text.String())); err != nil || len(root.Fields[0].Value.Items) != 1500 {
		t.Errorf("got %v", err)
	}
}
