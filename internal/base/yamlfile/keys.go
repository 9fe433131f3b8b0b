package yamlfile

import (
	"maps"
	"slices"

	"github.com/mpibench/mpibench/internal/base/suggest"
)

// Keys holds the function that reads each key of one mapping.
type Keys map[string]func(Node) error

// Read reads a mapping, and returns the keys that it gives. An error calls the mapping what, and ends with the hint
// if it is no mapping at all.
func (k Keys) Read(n Node, what, hint string) (map[string]bool, error) {
	if n.Fields == nil {
		return nil, n.Errorf("%s is written as key: value lines; %s", what, hint)
	}
	given := map[string]bool{}
	for _, f := range n.Fields {
		key, err := suggest.Choose("key", f.Key.Text, slices.Sorted(maps.Keys(k)))
		if err != nil {
			return nil, f.Key.Errorf("%w", err)
		}
		if given[key] {
			return nil, f.Key.Errorf("%s is given twice; keep one", key)
		}
		given[key] = true
		if err := k[key](f.Value); err != nil {
			return nil, err
		}
	}
	return given, nil
}

// Keep adds a key whose value is read later.
func (k Keys) Keep(key string, into *Node) {
	k[key] = func(n Node) error {
		*into = n
		return nil
	}
}

// Value adds a key that holds one plain value.
func Value[T any](k Keys, key string, into *T, parse func(string) (T, error)) {
	k[key] = func(n Node) error {
		return n.Use(key, false, func(text string) (err error) {
			*into, err = parse(text)
			return err
		})
	}
}

// Text is the parser of a value that stays as it was typed.
func Text(text string) (string, error) { return text, nil }
