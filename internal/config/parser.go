package config

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A Parser reads settings from any source.
type Parser struct {
	Rules []string // the names of all rules
}

// Plugin reads the settings that golangci-lint has decoded from its own file.
func (p Parser) Plugin(decoded any) (s Settings, err error) {
	var mapping yaml.Node
	if err := mapping.Encode(decoded); err != nil || isNull(&mapping) {
		return s, err
	}
	return s, subjected("settings", p.readKeys(&mapping, plugin, &s))
}

// A section is a key that gives a file its structure, and is no setting.
type section struct {
	name string
	read func(value *yaml.Node) error
}

func (p Parser) readKeys(mapping *yaml.Node, source Source, s *Settings, sections ...section) error {
	for _, k := range keys {
		if k.sources&source != 0 {
			sections = append(sections, section{k.name, func(value *yaml.Node) error { return k.set(p, s, value) }})
		}
	}
	var names []string
	for _, section := range sections {
		names = append(names, section.name)
	}
	return eachPair(mapping, "keys with values, such as \"severity: error\"", func(name, value *yaml.Node) error {
		i := slices.Index(names, name.Value)
		if i < 0 {
			return misplaced(name, names)
		}
		if isNull(value) {
			return nil
		}
		return subjected(name.Value, sections[i].read(value))
	})
}

func misplaced(name *yaml.Node, allowed []string) error {
	switch i := slices.IndexFunc(keys, func(k key) bool { return k.name == name.Value }); {
	case i < 0:
		return oneOf(name, "key", allowed)
	case keys[i].sources&topOfFile != 0:
		return faultAt(name, "%s belongs at the top level of %s", name.Value, Format.Name)
	}
	return faultAt(name, "%s can only be a flag or a setting of the golangci-lint plugin", name.Value)
}

// subjected completes the message of a mismatch with what it is about.
func subjected(subject string, err error) error {
	if f, ok := errors.AsType[*fault](err); ok && f.isMismatch {
		return &fault{line: f.line, message: subject + " " + f.message}
	}
	return err
}
