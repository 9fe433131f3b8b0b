package benchlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

var (
	osuTitle  = lazy(`^[#*" ]*OSU +(.*?Test)\b(?: +[vV]?(\d+(?:\.\d+)+))?`)
	osuHeader = lazy(`(?i)^(?:# *|(?:# *)?Size\s+)(?:(?:Avg )?Latency ?\([uµμ]s\)|(?:Bi-)?Bandwidth ?\((?-i:MB)/s\)` +
		`|Overall ?\(us\)|(?-i:MB)/s(?:\s|$))`)
	osuSetting = lazy(`^# *(Datatype: |Window creation: |Synchronization: |\[ pairs: |` +
		`Send Buffer on |Rank 0 Memory on )(.*)`)
	osuPairs = lazy(`^(\d+) \] \[ window size: (\w+)`)
	// osuWindows heads the table of osu_mbw_mr -V, which has a column for each window.
	osuWindows = lazy(`^#(?:\s+\d+){2,}$`)
)

var osuOptions = toolOptions{
	values: map[string]string{
		"buffers": "-b --buffer-num", "threads": "-t --num_threads", "root": "-k --root-rank",
		"derived datatype": "-D --ddt",
	},
	switches: map[string]string{"in-place": "-l --in-place", "validation": "-c --validation"},
}

func startsOSU(text string) bool {
	return strings.Contains(text, "OSU") && osuTitle().MatchString(text) ||
		osuHeader().MatchString(text) || osuSetting().MatchString(text)
}

// osu reads the OSU Micro-Benchmarks. Their MB is 10^6 bytes, as ours is.
type osu struct {
	*source
	// test is what the title and the settings say. It is nil outside a test, and never has rows.
	test    *table
	program string
	pair    hostPair
	// varied is set for osu_mbw_mr -V, and restated once that prints its figures again as message rates.
	varied, restated bool
	// caption is the last comment that is not OSU's own.
	caption line
	// columns is nil until the table's header.
	columns []string
	figures []osuFigure
	// firstSize is that of the table's first row.
	firstSize int
	extent    extent
}

func newOSU(s *source) parser { return &osu{source: s} }

func (p *osu) read(l line) {
	if l.numeric() {
		p.readRow(l)
	} else if m := osuTitle().FindStringSubmatch(l.text); m != nil {
		p.begin(l, strings.Join(strings.Fields(m[1]), " "), m[2])
	} else if osuHeader().MatchString(l.text) {
		p.readHeader(l)
	} else if m := osuSetting().FindStringSubmatch(l.text); m != nil {
		p.readSetting(l, m[1], strings.Join(strings.Fields(m[2]), " "))
	} else if p.varied && p.columns == nil && osuWindows().MatchString(l.text) {
		p.columns, p.figures = osuWindowColumns(l)
	} else if p.varied && l.comment() == "Message Rate Profile" {
		p.restated = true
	} else {
		p.extent.other(l)
		p.caption = l
	}
}

// begin starts a test. Without a title, the command or the file's name says which it is.
func (p *osu) begin(l line, title, version string) {
	p.flush()
	if title != "" {
		p.program = osuProgram(title)
	}
	h := p.hints.take(func(program string) bool { return osuCanPrint(program, p.program) })
	p.program = cmp.Or(p.program, h.command.program, p.programInFileName())
	if !strings.HasPrefix(p.program, "osu_") {
		p.program = osuUnnamed
	}
	t := h.newTable(l)
	t.origin = results.Origin{Tool: "osu", Version: version, Test: cmp.Or(title, p.program)}
	t.Path, t.Memory = results.PathMPI, hostMemory
	osuOptions.note(&t, h.command.args)
	if window := countOption(h.command.args, "-W --window-size"); window != osuWindow {
		t.window = window
	}
	if _, onDevice := option(h.command.args, "-d --accelerator"); onDevice || osuAccelerator().MatchString(title) {
		t.Memory = gpuMemory
	}
	if isReduction(p.program) && version != "" && version < "7" { // later versions print theirs
		t.datatype = "float32"
	}
	if h.command.pair.from != "" {
		p.hints.pair = h.command.pair
	}
	p.pair = p.hints.pair.use(p.program)
	if h.command.pair.from != "" { // a command names the hosts of its own run alone
		p.hints.pair = hostPair{}
	}
	if osuTwoRanks().MatchString(p.program) {
		t.Ranks, t.Hosts = 2, p.pair.hosts()
		if t.hinted == h.job && h.job.ranks != 2 { // the job's size says nothing of where two ranks ran
			t.hinted = placement{}
		}
	}
	h.export.describe(&t)
	p.test = &t
}

func (p *osu) readHeader(l line) {
	columns, caption := osuColumns(l), p.caption
	if p.test != nil && !p.extent.begun && !p.extent.ended && slices.Equal(columns, p.columns) {
		return // printed again, for another datatype
	}
	if p.test == nil || p.columns != nil || p.extent.ended {
		p.begin(l, "", "")
	}
	p.columns, p.extent = columns, extent{}
	p.figures = p.findFigures(l, caption)
}

func (p *osu) readSetting(l line, name, value string) {
	switch {
	case p.test == nil || p.extent.ended || p.extent.begun && name != "Datatype: ":
		p.begin(l, "", "")
	case p.extent.begun: // -T all prints a table for each type under one title
		p.repeat()
	}
	t := p.test
	switch name {
	case "Datatype: ":
		if value = datatypeName(value); isReduction(p.program) || value != "char" {
			t.datatype = value
		}
	case "Window creation: ":
		t.note("window creation", value)
	case "Synchronization: ":
		t.note("synchronization", value)
		if value != osuSynchronization(p.program) {
			t.qualify(value)
		}
	case "[ pairs: ":
		if m := osuPairs().FindStringSubmatch(value); m != nil {
			p.program, p.varied = "osu_mbw_mr", m[2] == "varied"
			t.Ranks, t.ranksStated, t.window = 2*rankCount(m[1]), true, rankCount(m[2])
		}
	default:
		t.readBuffers(name + value)
	}
}

// readBuffers takes the line that says where the sender's and the receiver's buffers were.
func (t *table) readBuffers(text string) {
	onHost := strings.Count(text, "HOST (H)")
	t.Memory = gpuMemory
	switch {
	case onHost == 2:
		t.Memory = hostMemory
	case onHost == 1 || strings.Contains(text, "MANAGED"):
		t.qualify(text)
	}
}

func (p *osu) readRow(l line) {
	if p.restated {
		return
	}
	if p.columns == nil || p.extent.ended {
		p.stray(l)
		return
	}
	fields := l.fields()
	size, fits := 0, len(fields) == len(p.columns)
	if fits && p.columns[0] == "size" {
		size, fits = count(fields[0])
	}
	// OSU prints decimals, which tells its rows from other numbers. A spreadsheet may have dropped them.
	first, last := p.figures[0].column, p.figures[len(p.figures)-1].column
	if fits && l.unterminated && last == len(fields)-1 && decimals(fields[last]) < 2 {
		p.skips.add(cutRow, l)
		return
	}
	fits = fits && (l.cells != nil || decimals(fields[first]) > 0)
	restarts := p.extent.begun && size <= p.extent.lastSize
	if !fits || restarts && size != p.firstSize && !p.extent.interrupted {
		p.skips.add(unreadableRow, l)
		return
	}
	if !p.extent.begun {
		p.firstSize = size
	}
	if !p.extent.admits(size) {
		p.stray(l)
		return
	}
	if restarts { // a script dropped the later headers
		p.keepFigures()
	}
	if slices.Contains(fields, "Fail") {
		p.skips.add(wrongData, l)
		return
	}
	for i := range p.figures {
		p.readFigure(&p.figures[i], l, fields)
	}
}

// repeat ends the table, and begins another like it.
func (p *osu) repeat() {
	p.keepFigures()
	p.extent = extent{}
}

func (p *osu) flush() {
	if p.test != nil && p.figures == nil {
		p.skipTable(emptyTable, p.test.header)
	}
	p.keepFigures()
	*p = osu{source: p.source}
}
