package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/mpibench/mpibench/internal/lab"
)

// manualPage is what the tests need of one Markdown file.
type manualPage struct {
	path string
	// examples are its sh blocks, as lines with continuations joined.
	examples       [][]string
	links, anchors []string
}

func readManualPage(t *testing.T, path string) manualPage {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p := manualPage{path: path}
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			if string(n.Language(source)) == "sh" {
				script := strings.ReplaceAll(string(n.Lines().Value(source)), "\\\n", " ")
				p.examples = append(p.examples, strings.FieldsFunc(script, func(r rune) bool { return r == '\n' }))
			}
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			words := regexp.MustCompile(`[^a-z0-9 _-]`).ReplaceAllString(strings.ToLower(string(n.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(words, " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func readManual(t *testing.T) []manualPage {
	t.Helper()
	paths, _ := filepath.Glob(lab.Source("docs/*.md"))
	var pages []manualPage
	for _, path := range append([]string{lab.Source("README.md")}, paths...) {
		pages = append(pages, readManualPage(t, path))
	}
	return pages
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages := readManual(t)
	for _, p := range pages {
		if name := "docs/" + filepath.Base(p.path); p.path != pages[0].path && !slices.Contains(pages[0].links, name) {
			t.Errorf("the README does not list %s", name)
		}
		for _, link := range p.links {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(p.path), file)
			if file == "" {
				target = p.path
			}
			if strings.Contains(link, "://") {
				continue
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(readManualPage(t, target).anchors, anchor) {
				t.Errorf("%s: the link to %s is broken", p.path, link)
			}
		}
	}
}

// Many examples need hardware or files of the reader's, so this checks their commands and flags alone.
func TestManualUsesRealCommandsAndFlags(t *testing.T) {
	checked := 0
	for _, p := range readManual(t) {
		for _, line := range slices.Concat(p.examples...) {
			words, _ := shlex.Split(line)
			at := slices.IndexFunc(words, func(word string) bool { return word == "mpibench" || strings.HasSuffix(word, "bin/mpibench") })
			if at < 0 || at+1 == len(words) || slices.Contains([]string{"cd", "git", "cp", "install", "kubectl"}, words[0]) {
				continue
			}
			args := words[at+1:]
			if end := slices.IndexFunc(args, func(word string) bool { return strings.IndexAny(word, "|>&;") == 0 || word == "--" }); end >= 0 {
				args = args[:end]
			}
			if got := mpibench(t, t.TempDir(), append(args, "--help")...); got.code != 0 && !strings.Contains(got.stderr, "no such file") {
				t.Errorf("%s: %s: %s", p.path, line, got.stderr)
			}
			checked++
		}
	}
	if checked < 30 {
		t.Errorf("found only %d commands", checked)
	}
}

// smaller fits the guides' examples to a lab of three hosts.
var smaller = strings.NewReplacer("n[1-8]", "n[1-3]", "n[1-4]", "n[1-2]", "-np 64", "-np 2", "23Gbit/s", "10Mbit/s", "--soak 1h", "--soak 1s")

// Each guide's first example runs as written, but on few hosts and with a short budget.
func TestManualGuidesRun(t *testing.T) {
	lab.Need(t, "mpirun", "mpicc", "lmp")
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Rate: "200mbit"}) {
		return
	}
	dir := t.TempDir()
	melt, err := os.ReadFile(lab.Source("bench/advise/inputs/melt.lmp"))
	if err != nil {
		t.Fatal(err)
	}
	const settings = "variable cells index 6\nvariable split index 0.5\nvariable steps index 100\n"
	for name, text := range map[string]string{"new-nodes.txt": "n3\n", "hosts": "n1 slots=1\nn2 slots=1\n", "in.melt": settings + string(melt)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", filepath.Dir(lab.Binary(t))+":"+os.Getenv("PATH"))
	for _, guide := range []string{"accepting-nodes", "gating-an-upgrade", "deciding-on-rdma"} {
		for _, line := range readManualPage(t, lab.Source("docs/"+guide+".md")).examples[0] {
			line = strings.Replace(smaller.Replace(line), "mpibench run ", "mpibench run --budget 3s --repeats 2 --sizes 8:64KiB:x8 ", 1)
			got := start(t, dir, "sh", "-c", line).wait()
			// Two short runs on a busy machine may really differ.
			if judged := guide == "gating-an-upgrade" && got.code == 1; !judged && (got.code != 0 || got.stdout == "") {
				t.Fatalf("%s: exit %d\n%s\n%s", line, got.code, got.stdout, got.stderr)
			}
		}
	}
}
