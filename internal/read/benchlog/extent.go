package benchlog

// extent finds where a table ends. No tool marks that reliably, and another program's numbers may follow.
type extent struct {
	begun, interrupted, ended bool
	lastSize                  int
}

var (
	// foreignHeading matches the columns of a table that no parser knows, or a shell's prompt.
	foreignHeading = lazy(`(?i)^(?:[#|: ]*(?:msg ?|message )?(?:size|bytes|length)\b|\++ |\S*\$ |\[[^\]]*\][$#] )`)
)

// other takes a line that is neither a row nor one of the tool's own. Noise between rows does not end a table.
func (e *extent) other(l line) {
	e.interrupted = true
	e.ended = e.ended || e.begun && l.text[0] == '#' || foreignHeading().MatchString(l.text)
}

// admits reports whether the next row belongs to the table. It does not if the sizes start again after other text.
func (e *extent) admits(size int) bool {
	e.ended = e.ended || e.begun && e.interrupted && size <= e.lastSize
	e.begun, e.interrupted, e.lastSize = true, false, size
	return !e.ended
}

// stray notes a line of figures that no table owns.
func (s *source) stray(l line) {
	fields := l.fields()
	if !l.numeric() || len(fields) == 1 && decimals(fields[0]) == 0 {
		return
	}
	for _, field := range fields[:min(2, len(fields))] {
		if _, ok := number(field); !ok {
			return
		}
	}
	s.skips.add(strayRow, l)
}
