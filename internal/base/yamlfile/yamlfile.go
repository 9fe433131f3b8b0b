// Package yamlfile reads the YAML that people write, keeping the line of each value for errors.
package yamlfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
)

// Node is a YAML value with its line. Scalars stay as they were typed, so that 010 is not 8.
type Node struct {
	Line   int
	Text   string
	Items  []Node
	Fields []Field
}

// Field is one entry of a mapping.
type Field struct{ Key, Value Node }

// LineError is a mistake at a line of a file.
type LineError struct {
	Line int
	Err  error
}

func (e LineError) Error() string { return e.Err.Error() }

// Errorf returns a LineError at the value's line.
func (n Node) Errorf(format string, args ...any) error {
	return LineError{n.Line, fmt.Errorf(format, args...)}
}

// Empty reports whether the value was left out.
func (n Node) Empty() bool { return n.Text == "" && n.Items == nil && n.Fields == nil }

// Use calls set with the value's text, as a flag would give it: a list is joined by commas.
func (n Node) Use(key string, list bool, set func(string) error) error {
	switch {
	case n.Empty():
		return n.Errorf("%s has no value; give one, or remove the line", key)
	case n.Fields != nil || n.Items != nil && !list:
		return n.Errorf("%s takes a plain value here; check the indentation, "+
			"and write a range with no space after its colon", key)
	}
	texts := []string{n.Text}
	if n.Items != nil {
		texts = nil
	}
	for _, item := range n.Items { // each alone first, so that a mistake gets its own line
		if err := item.Use(key, false, set); err != nil {
			return err
		}
		texts = append(texts, item.Text)
	}
	if err := set(strings.Join(texts, ",")); err != nil {
		return n.Errorf("%s: %w", key, err)
	}
	return nil
}

// Parse reads a file's one document.
func Parse(text []byte) (Node, error) {
	tokens := lexer.Tokenize(string(text))
	if err := checkLimits(tokens); err != nil {
		return Node{}, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return Node{}, LineError{syntax.GetToken().Position.Line,
			fmt.Errorf("not valid YAML: %s; check quotes and brackets, and indent with spaces", syntax.GetMessage())}
	} else if err != nil {
		return Node{}, err
	}
	root := Node{Line: 1}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		next, err := anchors{}.convert(doc.Body)
		switch {
		case err != nil:
			return Node{}, err
		case root.Empty():
			root = next
		case !next.Empty():
			return Node{}, next.Errorf("a second document begins here; a file holds only one")
		}
	}
	return root, nil
}

// anchors are the values that an alias can repeat. They are shared, never copied.
type anchors map[string]Node

func (a anchors) convert(from ast.Node) (n Node, err error) {
	n.Line = from.GetToken().Position.Line
	switch v := from.(type) {
	case *ast.NullNode, *ast.CommentGroupNode:
	case *ast.LiteralNode:
		n.Text = strings.TrimSpace(v.Value.Value)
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
		return n, n.Errorf("no anchor &%s comes before this alias", name)
	case *ast.SequenceNode:
		for _, value := range v.Values {
			item, err := a.convert(value)
			if err != nil {
				return n, err
			}
			n.Items = append(n.Items, item)
		}
	case ast.MapNode:
		for pairs := v.MapRange(); pairs.Next(); {
			key, errKey := a.convert(pairs.Key())
			value, errValue := a.convert(pairs.Value())
			if err := errors.Join(errKey, errValue); err != nil {
				return n, err
			}
			if value.Empty() {
				value.Line = key.Line
			}
			n.Fields = append(n.Fields, Field{key, value})
		}
	default:
		n.Text = strings.TrimSpace(from.GetToken().Value)
	}
	return n, err
}
