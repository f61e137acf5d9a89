package config

import (
	"flag"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// A flagSyntax says how the text of a flag spells a value.
type flagSyntax int

const (
	noFlag flagSyntax = iota
	word
	oneItem
	commaList
	tagList // as the go command reads it
	onOff
	switchOrList
)

// value returns what a file would hold in place of the flag.
func (s flagSyntax) value(text string) *yaml.Node {
	var items []string
	switch on, err := strconv.ParseBool(text); {
	case (s == onOff || s == switchOrList) && err == nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: strconv.FormatBool(on)}
	case s == onOff, s == word:
		return scalar(text)
	case s == oneItem:
		items = []string{text}
	case s == tagList:
		items = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	default:
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range items {
		list.Content = append(list.Content, scalar(item))
	}
	return list
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// AddFlags defines the flags of a source, which fill in s.
func (p Parser) AddFlags(flags *flag.FlagSet, source Source, s *Settings) {
	for _, k := range keys {
		set := func(text string) error { return subjected("it", k.set(p, s, k.flag.value(text))) }
		switch {
		case k.sources&source == 0:
		case k.flag == onOff, k.flag == switchOrList:
			flags.BoolFunc(k.name, k.usage, set)
		default:
			flags.Func(k.name, k.usage, set)
		}
	}
}

// Check does for settings that a program has made what parsing does for the others.
func (p Parser) Check(s Settings) error {
	if err := p.setSeverity(new(Settings), scalar(string(s.Severity))); err != nil {
		return err
	}
	for _, name := range slices.Concat(s.Enable, s.Disable, s.Strict) {
		if err := p.addRules(new([]string), oneItem.value(name)); err != nil {
			return err
		}
	}
	return nil
}
