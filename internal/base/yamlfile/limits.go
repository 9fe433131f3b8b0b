package yamlfile

import (
	"fmt"

	"github.com/goccy/go-yaml/token"
)

// The parser gives every value a copy of all the keys above it. These limits keep that in step with the file's size.
const (
	maxDepth    = 16
	maxKeyBytes = 100
)

// checkLimits refuses deep nesting and long keys before the parser sees them.
func checkLimits(tokens token.Tokens) error {
	var indents []int // the columns of the open block lists and mappings
	brackets := 0
	for _, t := range tokens {
		isKey := precedesColon(t)
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			brackets = max(brackets-1, 0)
		case isKey || t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType:
			for len(indents) > 0 && indents[len(indents)-1] >= t.Position.Column {
				indents = indents[:len(indents)-1]
			}
			if brackets == 0 || t.Type == token.SequenceEntryType {
				indents = append(indents, t.Position.Column)
			}
		}
		if len(indents)+brackets > maxDepth {
			return LineError{t.Position.Line, fmt.Errorf("nested more than %d deep, which is the limit", maxDepth)}
		}
		if isKey && len(t.Value) > maxKeyBytes {
			return LineError{t.Position.Line, fmt.Errorf("a key is over the limit of %d bytes", maxKeyBytes)}
		}
	}
	return nil
}

func precedesColon(t *token.Token) bool {
	if t.Type == token.CommentType {
		return false
	}
	for t.NextType() == token.CommentType {
		t = t.Next
	}
	return t.NextType() == token.MappingValueType
}
