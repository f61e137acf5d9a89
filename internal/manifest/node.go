package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A node is a YAML value, which may be absent. Its accessors see through aliases and merge keys.
// They never fail, but mark the file where a value has the wrong shape or is a template's placeholder.
type node struct {
	yaml *yaml.Node
	in   *document
}

type document struct {
	file        *file
	linesBefore int
	text        string
	unread      bool // its text is among the file's unread parts
}

func (n node) child(y *yaml.Node) node {
	if y != nil && y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	return node{y, n.in}
}

func (n node) exists() bool { return n.yaml != nil && n.yaml.ShortTag() != "!!null" }

func (n node) is(kind yaml.Kind) bool { return n.exists() && n.yaml.Kind == kind }

// expect is like is, where any other value is a mistake.
func (n node) expect(kind yaml.Kind) bool {
	if n.exists() && !n.is(kind) {
		n.in.file.fail("a value has the wrong type")
	}
	return n.is(kind)
}

func (n node) position() Position {
	if n.yaml == nil {
		return Position{}
	}
	return Position{n.in.file.path, n.in.linesBefore + n.yaml.Line, n.yaml.Column}
}

// fields visits the entries of a mapping such that, of two with one key, the later counts.
func (n node) fields(visit func(key, value node)) {
	if !n.expect(yaml.MappingNode) {
		return
	}
	entries := n.yaml.Content
	for i := 0; i < len(entries); i += 2 {
		if entries[i].Tag != "!!merge" {
			continue
		}
		merged := []node{n.child(entries[i+1])}
		if merged[0].is(yaml.SequenceNode) {
			merged = merged[0].items()
		}
		for j := len(merged) - 1; j >= 0; j-- {
			merged[j].fields(visit)
		}
	}
	for i := 0; i < len(entries); i += 2 {
		if key := n.child(entries[i]); entries[i].Tag != "!!merge" && key.expect(yaml.ScalarNode) {
			visit(key, n.child(entries[i+1]))
		}
	}
}

func (n node) get(path ...string) node {
	for _, name := range path {
		found := n.child(nil)
		n.fields(func(key, value node) {
			if key.yaml.Value == name {
				found = value
			}
		})
		n = found
	}
	return n
}

func (n node) items() (items []node) {
	if n.expect(yaml.SequenceNode) {
		for _, item := range n.yaml.Content {
			items = append(items, n.child(item))
		}
	}
	return items
}

func each[T any](list node, read func(node) T) (all []T) {
	for _, item := range list.items() {
		all = append(all, read(item))
	}
	return all
}

func (n node) literal() string {
	if !n.expect(yaml.ScalarNode) {
		return ""
	}
	return n.yaml.Value
}

func (n node) text() string {
	text := n.literal()
	if strings.Contains(text, "{{") {
		n.in.file.fail(isATemplate)
	}
	return text
}

// texts reads a list of a rule, where a variable of envsubst or kustomize hides what matters too.
func (n node) texts() []string {
	return each(n, func(item node) string {
		if strings.Contains(item.literal(), "$") {
			n.in.file.fail(isATemplate)
		}
		return item.text()
	})
}

func (n node) textMap() map[string]string {
	all := map[string]string{}
	n.fields(func(key, value node) { all[key.text()] = value.text() })
	return all
}

// growth counts the nodes that aliases add below y, up to a little over maxNodes. An alias within its own anchor exceeds that.
func growth(y *yaml.Node, sizes map[*yaml.Node]int) (size, added int) {
	if y.Kind == yaml.AliasNode {
		size, complete := sizes[y.Alias]
		if !complete {
			size = maxNodes + 1
		}
		return size, size
	}
	size = 1
	for _, child := range y.Content {
		s, a := growth(child, sizes)
		size, added = min(size+s, maxNodes+1), min(added+a, maxNodes+1)
	}
	if y.Anchor != "" {
		sizes[y] = size
	}
	return size, added
}

// hasPlaceholder finds {{ .Name }}, which is valid YAML: a mapping whose key is a mapping.
func hasPlaceholder(y *yaml.Node) bool {
	return y.Kind == yaml.MappingNode && len(y.Content) > 0 && y.Content[0].Kind == yaml.MappingNode || slices.ContainsFunc(y.Content, hasPlaceholder)
}
