package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ctrlvet/ctrlvet/internal/spelling"
)

// A fault is an error in a value. Only a file's values have a line worth telling.
type fault struct {
	line    int
	message string
	// isMismatch means that the message lacks its subject, which is the key.
	isMismatch bool
}

func (f *fault) Error() string { return f.message }

func faultAt(node *yaml.Node, format string, args ...any) error {
	return &fault{line: node.Line, message: fmt.Sprintf(format, args...)}
}

func mismatch(node *yaml.Node, want string) error {
	return &fault{line: node.Line, message: "must be " + want, isMismatch: true}
}

func oneOf(word *yaml.Node, noun string, names []string) error {
	if slices.Contains(names, word.Value) {
		return nil
	}
	nearest, _ := spelling.Nearest(strings.ToLower(word.Value), names)
	return faultAt(word, "unknown %s %.60q; did you mean %s? The choices are %s", noun, word.Value, nearest, strings.Join(names, ", "))
}

func boolOf(value *yaml.Node) (on, ok bool) {
	ok = value.ShortTag() == "!!bool" && value.Decode(&on) == nil
	return on, ok
}

func isNull(value *yaml.Node) bool { return value.ShortTag() == "!!null" }

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func eachWord(list *yaml.Node, want string, visit func(item *yaml.Node) error) error {
	if list.Kind != yaml.SequenceNode {
		return mismatch(list, want)
	}
	for _, item := range list.Content {
		if item = unalias(item); item.Kind != yaml.ScalarNode {
			return mismatch(item, want)
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

func eachPair(mapping *yaml.Node, want string, visit func(name, value *yaml.Node) error) error {
	if mapping.Kind != yaml.MappingNode {
		return mismatch(mapping, want)
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name := unalias(pair[0])
		if first, repeated := lines[name.Value]; repeated {
			return faultAt(name, "%s is already set at line %d", name.Value, first)
		}
		lines[name.Value] = name.Line
		if err := visit(name, unalias(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

// weigh takes the size of node, with its aliases written out, from budget.
// It stops at the node that overdraws it, so a cycle ends too.
func weigh(node *yaml.Node, budget *int) (overdrawn *yaml.Node) {
	if *budget -= 1 + len(node.Value); *budget < 0 {
		return node
	}
	if node.Kind == yaml.AliasNode && weigh(node.Alias, budget) != nil {
		return node
	}
	for _, child := range node.Content {
		if overdrawn := weigh(child, budget); overdrawn != nil {
			return overdrawn
		}
	}
	return nil
}
