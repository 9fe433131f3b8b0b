package batchpool

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// value is any piece of JSON. Azure's tools differ in the letter case of keys, and in where they nest things.
type value struct{ v any }

// get returns a member of an object, or the null value.
func (o value) get(key string) value {
	members, _ := o.v.(map[string]any)
	for name, member := range members {
		if strings.EqualFold(name, key) && member != nil {
			return value{member}
		}
	}
	return value{}
}

// first returns the member of the first key that is present.
func (o value) first(keys ...string) value {
	for _, key := range keys {
		if member := o.get(key); member.v != nil {
			return member
		}
	}
	return value{}
}

// find returns the first member with that key, at any depth.
func (o value) find(key string) (found value) {
	walk(o, func(_, node value) {
		if found.v == nil {
			found = node.get(key)
		}
	})
	return found
}

func (o value) items() []value {
	elements, _ := o.v.([]any)
	items := make([]value, len(elements))
	for i, element := range elements {
		items[i] = value{element}
	}
	return items
}

// text writes a string, number or boolean. It gives "" for anything else.
func (o value) text() string {
	switch v := o.v.(type) {
	case string:
		return strings.TrimSpace(v)
	case bool:
		return strconv.FormatBool(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return ""
}

// walk visits every object, in a fixed order, with the object that it is directly a member of.
func walk(root value, visit func(parent, node value)) {
	var descend func(parent, node value)
	descend = func(parent, node value) {
		if members, ok := node.v.(map[string]any); ok {
			visit(parent, node)
			for _, key := range slices.Sorted(maps.Keys(members)) {
				descend(node, value{members[key]})
			}
		}
		for _, item := range node.items() {
			descend(value{}, item)
		}
	}
	descend(value{}, root)
}

// template is the whole file, which may define parameters and variables.
type template struct{ root value }

var reference = regexp.MustCompile(`^\[\s*(parameters|variables)\('([^']*)'\)\s*\]$`)

// resolve follows references to variables and to parameters' defaults. Any other expression is not known.
// An absent value is known, and empty.
func (t template) resolve(v value) (text string, known bool) {
	const deepest = 8 // variables can refer to each other in a circle
	for range deepest {
		parts := reference.FindStringSubmatch(v.text())
		if parts == nil {
			break
		}
		v = t.root.get(parts[1]).get(parts[2])
		if parts[1] == "parameters" {
			v = v.get("defaultValue")
		}
		if v.v == nil {
			return "", false
		}
	}
	if strings.HasPrefix(v.text(), "[") {
		return "", false
	}
	return v.text(), true
}

var stringOrComment = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|//.*|/\*(?s:.*?)\*/`)

// withoutComments drops the comments that ARM templates may have, and keeps the lines' numbers.
func withoutComments(text []byte) []byte {
	return stringOrComment.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte(strings.Repeat("\n", strings.Count(string(match), "\n")))
	})
}
