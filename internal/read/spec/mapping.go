package spec

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/yamlfile"
)

// mapping is a YAML mapping that is being read. It keeps the first mistake in err, and reads nothing after that.
type mapping struct {
	node   yamlfile.Node
	what   string
	fields map[string]yamlfile.Node
	err    error
}

// readMapping accepts the given keys, in any letter case and in the singular or the plural.
func readMapping(node yamlfile.Node, what string, keys ...string) *mapping {
	m := &mapping{node: node, what: what, fields: map[string]yamlfile.Node{}}
	if node.Fields == nil {
		m.err = node.Errorf("%s is lines of KEY: VALUE; check the indentation", what)
	}
	for _, f := range node.Fields {
		word := suggest.Tidy(f.Key.Text)
		if i := slices.IndexFunc(keys, func(key string) bool { return key == word+"s" || key+"s" == word }); i >= 0 {
			word = keys[i]
		}
		key, err := suggest.Choose("key", word, keys)
		if err != nil {
			m.err = f.Key.Errorf("in %s, %w", what, err)
			break
		}
		if earlier, again := m.fields[key]; again {
			m.err = f.Key.Errorf("%s is already set on line %d; keep one, or start a new entry with '- '", key,
				earlier.Line)
			break
		}
		m.fields[key] = f.Value
	}
	return m
}

func (m *mapping) require(key, advice string) {
	if m.err == nil && m.fields[key].Empty() {
		m.err = m.node.Errorf("%s has no %s; %s", m.what, key, advice)
	}
}

// entries returns the items of a list. A single entry may be written without its dash.
func (m *mapping) entries(key string) []yamlfile.Node {
	node := m.fields[key]
	if node.Items != nil || node.Empty() {
		return node.Items
	}
	return []yamlfile.Node{node}
}

// value parses a key's plain value. It returns zero where the key is absent.
func value[T any](m *mapping, key string, parse func(string) (T, error)) T {
	return parseField(m, key, false, parse)
}

// list is like value, and takes a YAML list too, which parse gets joined by commas.
func list[T any](m *mapping, key string, parse func(string) (T, error)) T {
	return parseField(m, key, true, parse)
}

func parseField[T any](m *mapping, key string, isList bool, parse func(string) (T, error)) (parsed T) {
	if node, given := m.fields[key]; given && m.err == nil {
		m.err = node.Use(key, isList, func(text string) (err error) {
			parsed, err = parse(text)
			return err
		})
	}
	return parsed
}

// texts returns one text or a list of them. Each may hold commas, as some firmware versions do.
func (m *mapping) texts(key string) []string {
	list(m, key, plainText)
	var texts []string
	for _, node := range m.entries(key) {
		texts = append(texts, node.Text)
	}
	return texts
}

// tolerance returns the mapping's own, or else the one that it inherits.
func (m *mapping) tolerance(inherited float64) float64 {
	if _, given := m.fields["tolerance"]; !given {
		return inherited
	}
	return value(m, "tolerance", parseTolerance)
}

// maxHostMentions bounds the work of expanding the ranges in a file.
const maxHostMentions = 1 << 19

// hostBudget is how many more host names a file may expand to.
type hostBudget int

func (m *mapping) hosts(left *hostBudget) Hosts {
	return list(m, "hosts", func(text string) (Hosts, error) {
		hosts, err := hostlist.Parse(text)
		*left -= hostBudget(len(hosts))
		if *left < 0 {
			return nil, fmt.Errorf("the file names more than %d hosts in all, which is the limit", maxHostMentions)
		}
		return NewHosts(hostlist.Names(hosts)...), err
	})
}
