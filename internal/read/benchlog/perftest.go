package benchlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// perftestInvalid is printed where --data_validation found wrong data.
const perftestInvalid = "VALIDATION: FAILED"

var (
	perftestTitle   = lazy(`^(RDMA[_ ]Write|RDMA[_ ]Read|Send|Atomic)(\w*) (.*?)(BW|Latency) (.*?)Test$`)
	perftestHeader  = lazy(`^#bytes\s+(?:#sl\s+)?#iterations`)
	perftestColumn  = lazy(`#\w+|tps average|\S[^\[]*\[[^\]]*\]`)
	perftestSetting = lazy(`([A-Za-z][\w*. -]*?) ?: (\S+)`)
	perftestAddress = lazy(`address: +(?:(LID \S+) )?.*(QPN \S+ PSN \S+)`)
)

func startsPerftest(text string) bool {
	return perftestHeader().MatchString(text) || strings.HasSuffix(text, " Test") && perftestTitle().MatchString(text)
}

// perftest reads ib_write_bw and the other programs of perftest. Client and server both print, at times into one file.
type perftest struct {
	*source
	title   line
	program string
	// settings are those of the banner, by their settingName.
	settings map[string]string
	// ends names the queue pairs at both ends, which the client and the server of one launch share.
	ends []string
	// addresses are the LIDs or the GIDs of those ends.
	addresses []string
	columns   []string
	tables    map[int]*table // by column
	printed   strings.Builder
	extent    extent
	// bothEnds is set where the client's and the server's lines are mixed.
	bothEnds bool
}

func newPerftest(s *source) parser { return &perftest{source: s, settings: map[string]string{}} }

func (p *perftest) read(l line) {
	if l.numeric() {
		p.readRow(l)
		return
	}
	text := strings.Join(strings.Fields(l.text), " ")
	if perftestTitle().MatchString(text) {
		p.keepTables()
		p.readTitle(line{number: l.number, label: l.label, text: text})
	} else if perftestHeader().MatchString(text) {
		p.begin(l, perftestColumn().FindAllString(text, -1))
	} else if strings.Contains(text, perftestInvalid) {
		p.skipTable(wrongData, l)
		*p = perftest{source: p.source, settings: map[string]string{}}
	} else if p.columns != nil {
		p.extent.other(l)
	} else {
		p.readBanner(text)
	}
}

func (p *perftest) readTitle(title line) {
	m := perftestTitle().FindStringSubmatch(title.text)
	verb := strings.ToLower(strings.TrimLeft(strings.TrimPrefix(m[1], "RDMA"), "_ "))
	p.title, p.program = title, "ib_"+verb+map[string]string{"BW": "_bw", "Latency": "_lat"}[m[4]]
	if mode := strings.Trim(notWord().ReplaceAllString(strings.ToLower(m[2]+" "+m[3]+m[5]), "-"), "-"); mode != "" {
		p.program += "-" + mode
	}
}

func (p *perftest) readBanner(text string) {
	if m := perftestAddress().FindStringSubmatch(text); m != nil {
		p.ends = append(p.ends, m[2])
		if m[1] != "" && m[1] != "LID 0000" { // Ethernet has none, and a line with the GID follows
			p.addresses = append(p.addresses, m[1])
		}
	} else if gid, ok := strings.CutPrefix(text, "GID: "); ok {
		if len(p.addresses) < len(p.ends) {
			p.addresses = append(p.addresses, gidAddress(gid))
		}
	} else if strings.HasPrefix(text, "Test with events") {
		p.settings["test with events"] = "ON"
	} else {
		for _, m := range perftestSetting().FindAllStringSubmatch(text, -1) {
			p.settings[settingName(m[1])] = m[2]
		}
	}
}

// settingName gives the text's and the JSON's spelling of a setting one form.
func settingName(name string) string {
	return strings.TrimSpace(notWord().ReplaceAllString(strings.ToLower(name), " "))
}

// gidAddress shortens a GID that holds an IPv4 address to that. perftest prints each byte in decimal.
func gidAddress(gid string) string {
	address, isIPv4 := strings.CutPrefix(gid, "00:00:00:00:00:00:00:00:00:00:255:255:")
	if !isIPv4 {
		return "GID " + gid
	}
	bytes := strings.Split(address, ":")
	for i := range bytes {
		bytes[i] = cmp.Or(strings.TrimLeft(bytes[i], "0"), "0")
	}
	return strings.Join(bytes, ".")
}

func (p *perftest) begin(header line, columns []string) {
	if slices.Equal(p.columns, columns) && p.printed.Len() == 0 && !p.extent.ended {
		p.bothEnds = true
		return
	}
	p.keepTables()
	verb, _, _ := strings.Cut(p.program, "-")
	h := p.hints.take(beginsWith(cmp.Or(verb, "ib_")))
	p.program = cmp.Or(p.program, h.command.program, p.programInFileName())
	isLatency := !slices.ContainsFunc(columns, func(column string) bool { return strings.HasPrefix(column, "BW ") })
	if !strings.HasPrefix(p.program, "ib_") || strings.Contains(p.program, "_lat") != isLatency {
		p.program = "ib_unnamed"
		p.skips.add(unnamedTest, header)
	}
	p.columns, p.tables = columns, p.describe(header, columns, h)
	if len(p.tables) == 0 { // such as latency in cycles
		p.skipTable(emptyTable, header)
	}
}

func (p *perftest) readRow(l line) {
	if p.columns == nil || p.extent.ended {
		p.stray(l)
		return
	}
	fields := l.fields()
	size, ok := count(fields[0])
	// --cpu_util adds a field, and no column.
	ok = ok && len(fields) >= len(p.columns) && !slices.ContainsFunc(fields[:len(p.columns)], func(field string) bool {
		_, ok := number(field)
		return !ok
	})
	if !ok {
		p.skips.add(unreadableRow, l)
		return
	}
	p.extent.interrupted = p.extent.interrupted && !p.bothEnds
	if !p.extent.admits(size) {
		p.stray(l)
		return
	}
	fmt.Fprintln(&p.printed, fields)
	for i, column := range p.columns {
		if t := p.tables[i]; t != nil {
			value, _ := number(fields[i])
			p.add(t, l, row{size: size, value: value * perftestFigures[column].scale})
		}
	}
}

func (p *perftest) flush() {
	if p.columns == nil && p.title.text != "" { // as from the server of a read test
		p.skipTable(emptyTable, p.title)
	}
	p.keepTables()
}

func (p *perftest) keepTables() {
	if p.columns == nil {
		return
	}
	launch := p.launchKey()
	// The headline, which has no suffix, comes first.
	for _, headline := range []bool{true, false} {
		for i, column := range p.columns {
			if t := p.tables[i]; t != nil && headline == (perftestFigures[column].suffix == "") {
				p.joinLaunch(t, launch)
				p.keep(*t)
			}
		}
	}
	*p = perftest{source: p.source, settings: map[string]string{}}
}

// joinLaunch describes a launch by the end that was read first, since the other has its own device and settings.
func (p *perftest) joinLaunch(t *table, launch string) {
	t.launch = launch
	if first, seen := p.perftestEnds[launch]; seen {
		t.conditions, t.carrier, t.window = first.sibling().conditions, first.carrier, first.window
	} else if len(t.rows) > 0 {
		p.perftestEnds[launch] = t.sibling()
	}
}

// launchKey is the same for both ends of a launch: by their queue pairs, or else by a table printed twice in a row.
func (p *perftest) launchKey() string {
	if len(p.ends) > 1 {
		return "perftest " + slices.Min(p.ends) + slices.Max(p.ends)
	}
	next := len(p.result.Launches)
	// Only a client prints its TX depth, unless both ends send.
	isClient := p.settings["tx depth"] != "" && !strings.Contains(p.program, "bidirectional")
	twoClients := isClient && p.lastWasClient
	p.lastWasClient = isClient
	if p.printed.String() == p.lastUnnamed && !twoClients {
		p.lastUnnamed = ""
		return fmt.Sprint("perftest ", next-1)
	}
	p.lastUnnamed = p.printed.String()
	return fmt.Sprint("perftest ", next)
}
