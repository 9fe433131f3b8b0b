package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

const maxBrackets = 1024

// node is a YAML value with its line. Scalars stay as they were typed, so that 010 is not 8.
type node struct {
	line   int
	text   string
	items  []node
	fields []field
}

type field struct{ key, value node }

// lineError is a mistake at a line of a scenario.
type lineError struct {
	line int
	err  error
}

func (e lineError) Error() string { return e.err.Error() }

func (n node) errorf(format string, args ...any) error {
	return lineError{n.line, fmt.Errorf(format, args...)}
}

func (n node) empty() bool { return n.text == "" && n.items == nil && n.fields == nil }

// use hands set a value as a flag would give it, with a list joined by commas.
func (n node) use(key string, list bool, set func(string) error) error {
	switch {
	case n.empty():
		return n.errorf("%s has no value; give one, or remove the line", key)
	case n.fields != nil || n.items != nil && !list:
		return n.errorf("%s takes a plain value here; check the indentation, and write a range with no space after its colon", key)
	}
	texts := []string{n.text}
	if n.items != nil {
		texts = nil
	}
	for _, item := range n.items { // singly first, for the line of a mistake
		if err := item.use(key, false, set); err != nil {
			return err
		}
		texts = append(texts, item.text)
	}
	if err := set(strings.Join(texts, ",")); err != nil {
		return n.errorf("%s: %w", key, err)
	}
	return nil
}

func parseYAML(text []byte) (node, error) {
	// The parser's time grows with the square of the nesting.
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("- - ")) > maxBrackets {
		return node{}, fmt.Errorf("more than %d lists and mappings, which is the limit", maxBrackets)
	}
	file, err := parser.ParseBytes(text, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return node{}, lineError{syntax.GetToken().Position.Line,
			fmt.Errorf("not valid YAML: %s; check quotes and brackets, and indent with spaces", syntax.GetMessage())}
	} else if err != nil {
		return node{}, err
	}
	root := node{line: 1}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		next, err := anchors{}.convert(doc.Body)
		switch {
		case err != nil:
			return node{}, err
		case root.empty():
			root = next
		case !next.empty():
			return node{}, next.errorf("a second document begins here; a file holds one scenario")
		}
	}
	return root, nil
}

// anchors are the values that an alias can repeat. They are shared, never copied.
type anchors map[string]node

func (a anchors) convert(from ast.Node) (n node, err error) {
	n.line = from.GetToken().Position.Line
	switch v := from.(type) {
	case *ast.NullNode, *ast.CommentGroupNode:
	case *ast.LiteralNode:
		n.text = strings.TrimSpace(v.Value.Value)
	case *ast.TagNode:
		return a.convert(v.Value)
	case *ast.AnchorNode:
		n, err = a.convert(v.Value)
		a[v.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := v.Value.GetToken().Value
		if known, ok := a[name]; ok {
			return known, nil
		}
		return n, n.errorf("no anchor &%s comes before this alias", name)
	case *ast.SequenceNode:
		for _, value := range v.Values {
			item, err := a.convert(value)
			if err != nil {
				return n, err
			}
			n.items = append(n.items, item)
		}
	case ast.MapNode:
		for pairs := v.MapRange(); pairs.Next(); {
			key, errKey := a.convert(pairs.Key())
			value, errValue := a.convert(pairs.Value())
			if err := errors.Join(errKey, errValue); err != nil {
				return n, err
			}
			if value.empty() {
				value.line = key.line
			}
			n.fields = append(n.fields, field{key, value})
		}
	default:
		n.text = strings.TrimSpace(from.GetToken().Value)
	}
	return n, err
}
