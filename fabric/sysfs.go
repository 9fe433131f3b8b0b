package fabric

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// dir is a folder of small text files. Any one can be missing, fail to read or say "N/A".
type dir string

func (d dir) sub(path ...string) dir { return dir(filepath.Join(string(d), filepath.Join(path...))) }

func (d dir) has(path string) bool {
	_, err := os.Lstat(string(d.sub(path)))
	return err == nil
}

// list returns the names in a folder, with mlx5_2 before mlx5_10.
func (d dir) list(path string) []string {
	entries, _ := os.ReadDir(string(d.sub(path))) // what was read before an error still counts
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	slices.SortFunc(names, compareNames)
	return names
}

// text returns the first page of a file, or "" where its value is unknown.
func (d dir) text(path string) string {
	file, err := os.OpenFile(string(d.sub(path)), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a saved tree may hold a pipe
	if err != nil {
		return ""
	}
	defer file.Close()
	var page [4096]byte
	n, _ := file.Read(page[:])
	return known(strings.TrimPrefix(string(page[:n]), "\ufeff"))
}

func (d dir) integer(path string) int { return integer(d.text(path)) }

func known(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "N/A") {
		return ""
	}
	return text
}

// integer reads a decimal or 0x number. It gives 0 for anything else, and for the -1 that means unknown.
func integer(text string) int {
	n, err := strconv.ParseInt(text, 0, 0)
	if err != nil {
		return 0
	}
	return int(max(n, 0))
}

// quantity reads the number that starts a text such as "2.5 GT/s PCIe", or gives 0.
func quantity(text string) float64 {
	v, err := strconv.ParseFloat(firstWord(text), 64)
	if err != nil || math.IsNaN(v) || v < 0 || v > 1e6 {
		return 0
	}
	return v
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}

// field returns the value of the first line that reads key, separator, value.
func field(text, key, separator string) string { //nolint:unparam // only Linux reads /proc, which has colons
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, separator); ok && strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// cpuList reads the kernel's form, "0-3,8". It gives nil for anything else.
func cpuList(text string) []int {
	const mostCPUs = 1 << 16
	var cpus []int
	for part := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(part, "-")
		low, errLow := strconv.Atoi(from)
		high, errHigh := strconv.Atoi(cmp.Or(to, from))
		if errLow != nil || errHigh != nil || high < low || high >= mostCPUs || len(cpus) >= mostCPUs {
			return nil
		}
		for cpu := low; cpu <= high; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// compareNames orders names by their stem, then by the number that ends them.
func compareNames(a, b string) int {
	stem := func(name string) string { return strings.TrimRight(name, "0123456789") }
	return cmp.Or(cmp.Compare(stem(a), stem(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
