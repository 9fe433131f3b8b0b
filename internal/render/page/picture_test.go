package page

import (
	"encoding/xml"
	"fmt"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/store"
)

func TestSaveWritesEveryPictureInsideItsFolder(t *testing.T) {
	folder := t.TempDir()
	doc := everywhere("../Odd <name>")
	doc.Add(Chart{Name: "empty"}, HeatMap{Name: "empty"})
	if err := doc.Save(store.Folder(folder)); err != nil {
		t.Fatal(err)
	}
	want := []string{"odd-name-2.png", "odd-name-2.svg", "odd-name.png", "odd-name.svg", "report.html"}
	entries, _ := os.ReadDir(folder)
	if !slices.EqualFunc(entries, want, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		t.Fatalf("saved %v, want %v", entries, want)
	}
	for _, name := range want[:4] {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err == nil && strings.HasSuffix(name, ".png") {
			_, err = png.Decode(strings.NewReader(string(data)))
		} else if err == nil {
			err = xml.Unmarshal(data, new(struct{}))
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSizeAxisIsLabelledInUnits(t *testing.T) {
	line := Line{Points: []Point{{Y: 1}}}
	for size := 1.0; size <= 4<<20; size *= 2 {
		line.Points = append(line.Points, Point{X: size, Y: size / 10})
	}
	p, _ := Chart{X: Axis{Scale: Bytes}, Y: Axis{Scale: Log}, Lines: []Line{line}}.picture()
	svg := p.svg()
	for _, label := range []string{"0 B", "16 B", "1 KiB", "4 MiB", "0.1", "100,000"} {
		if !strings.Contains(svg, ">"+label+"<") {
			t.Errorf("no label %q", label)
		}
	}
}

func TestChartsSurviveAnyValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	values := []float64{0, -1, 1, 1, 1 + 1e-15, 1e-12, 8, 1.7e9, 1e17, 1e300, 5e-324, math.NaN(), math.Inf(1)}
	pick := func() float64 { return values[r.IntN(len(values))] }
	drawn := 0
	for range 400 {
		var line Line
		for range 1 + r.IntN(8) {
			line.Points = append(line.Points, Point{pick(), pick(), pick(), pick()})
		}
		chart := Chart{
			X: Axis{Scale: Scale(r.IntN(5))}, Y: Axis{Scale: Scale(r.IntN(2)), FromZero: r.IntN(2) == 0},
			Lines: []Line{line}, Marks: []Mark{{"mark", pick(), r.IntN(2) == 0}},
		}
		if p, ok := chart.picture(); ok {
			drawn++
			if svg := p.svg(); strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
				t.Fatalf("%+v has a coordinate that is no number", chart)
			}
		}
	}
	if drawn < 100 {
		t.Errorf("only %d charts had anything to draw", drawn)
	}
}

// ringMap has each host send to the next 8, at 1000 MB/s. One pair is slow, and one failed.
func ringMap(hosts int) HeatMap {
	h := HeatMap{Title: "Bandwidth", Unit: "MB/s", HigherIsBetter: true}
	for i := range hosts {
		h.Labels = append(h.Labels, fmt.Sprintf("a-long-name-for-host-%04d", i))
		for step := 1; step <= min(8, hosts-1); step++ {
			h.Cells = append(h.Cells, Cell{Row: int32(i), Column: int32((i + step) % hosts), Value: 1000})
		}
	}
	h.Cells[1].Value, h.Cells[len(h.Cells)-1].Failed = 300, true
	return h
}

func TestHeatMapsShowOneBadPairAtAnySize(t *testing.T) {
	for _, hosts := range []int{3, 7, 8, 32, 33, 4096} {
		doc := Document{Blocks: []Block{ringMap(hosts)}}
		text := render(t, doc.WriteText)
		cells, key, _ := strings.Cut(text, "Rows send")
		if strings.Count(cells, "#") != 1 || strings.Count(cells, "X") != 1 || !strings.Contains(cells, "0000") || !strings.Contains(key, "under 500") {
			t.Errorf("%d hosts:\n%s", hosts, text)
		}
		if lines := strings.Split(text, "\n"); len(lines) > 42 || slices.ContainsFunc(lines, func(l string) bool { return len(l) > 80 }) {
			t.Errorf("%d hosts do not fit:\n%s", hosts, text)
		}
	}
	if page := render(t, Document{Blocks: []Block{ringMap(4096)}}.WriteHTML); len(page) > 200_000 || !strings.Contains(page, "data:image/png") {
		t.Errorf("4096 hosts take %d bytes, or have no image", len(page))
	}
}

func TestAHealthyMapLooksEven(t *testing.T) {
	h := HeatMap{Labels: []string{"a", "b"}, Cells: []Cell{{0, 1, 1.00, false}, {1, 0, 1.03, false}}}
	if s := h.shading(); s.depth(1.03) > 0.1 {
		t.Errorf("3%% more latency lies at %.2f of the scale", s.depth(1.03))
	}
}
