package config

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Source is a set of places where a setting may stand.
type Source int

// The sources.
const (
	topOfFile Source = 1 << iota
	override
	plugin
	VetFlags
	CommandFlags

	everywhere = topOfFile | override | plugin | VetFlags | CommandFlags
)

// A key is one setting. Every source gives its value to set as YAML.
type key struct {
	name    string
	sources Source
	flag    flagSyntax
	usage   string
	set     func(p Parser, s *Settings, value *yaml.Node) error
}

var keys = []key{
	{"enable", everywhere, commaList, "run only these comma-separated `rules`", func(p Parser, s *Settings, value *yaml.Node) error {
		return p.addRules(&s.Enable, value)
	}},
	{"disable", everywhere, commaList, "do not run these comma-separated `rules`", func(p Parser, s *Settings, value *yaml.Node) error {
		return p.addRules(&s.Disable, value)
	}},
	{"strict", everywhere, switchOrList, "also warn of tests, and of designs that many teams accept; -strict=rule,rule does so for some rules", Parser.setStrict},
	{"severity", everywhere, word, "report and fix only findings of this `level` or above: error, or warning (the default)", Parser.setSeverity},
	{"rules", topOfFile | override | plugin, noFlag, "", Parser.setLevels},
	{"unused-ignores", everywhere, onOff, "report ignore comments that silence nothing", func(_ Parser, s *Settings, value *yaml.Node) error {
		return setBool(&s.UnusedIgnores, value)
	}},
	{"baseline", plugin | VetFlags | CommandFlags, onOff, "hide the findings that .ctrlvet-baseline records (default true)", func(_ Parser, s *Settings, value *yaml.Node) error {
		return setBool(&s.Baseline, value)
	}},
	{"exclude", topOfFile | CommandFlags, oneItem, "neither report nor fix files whose relative path matches `regexp`; may be repeated", func(_ Parser, s *Settings, value *yaml.Node) error {
		return addPatterns(&s.Exclude, value)
	}},
	{"tags", topOfFile | CommandFlags, tagList, "comma-separated build `tags`", Parser.setTags},
}

var (
	severities = []string{string(Error), string(Warning)}
	levels     = []string{string(Error), string(Warning), string(On), string(Off)}
	buildTag   = regexp.MustCompile(`^[^,\s]+$`)
)

func (p Parser) addRules(list *[]string, value *yaml.Node) error {
	return eachWord(value, "a list of rules, such as ["+p.Rules[0]+"]", func(item *yaml.Node) error {
		*list = append(*list, item.Value)
		if item.Value == All {
			return nil
		}
		return oneOf(item, "rule", p.Rules)
	})
}

func (p Parser) setStrict(s *Settings, value *yaml.Node) error {
	switch on, isBool := boolOf(value); {
	case on:
		s.Strict = []string{All}
	case isBool:
		s.Strict = []string{}
	case value.Kind != yaml.SequenceNode:
		return mismatch(value, "true, false or a list of rules")
	default:
		s.Strict = append([]string{}, s.Strict...)
		return p.addRules(&s.Strict, value)
	}
	return nil
}

func (Parser) setSeverity(s *Settings, value *yaml.Node) error {
	if value.Kind != yaml.ScalarNode {
		return mismatch(value, "error or warning")
	}
	if s.Severity = Level(value.Value); s.Severity == "" {
		return nil
	}
	return oneOf(value, "severity", severities)
}

func (p Parser) setLevels(s *Settings, value *yaml.Node) error {
	s.Rules = map[string]Level{}
	return eachPair(value, "a map from rules to levels, such as {"+p.Rules[0]+": error}", func(rule, level *yaml.Node) error {
		if err := oneOf(rule, "rule", p.Rules); err != nil {
			return err
		}
		if level.Kind != yaml.ScalarNode || isNull(level) {
			return faultAt(level, "%s needs one of the levels %s", rule.Value, strings.Join(levels, ", "))
		}
		s.Rules[rule.Value] = Level(level.Value)
		return oneOf(level, "level", levels)
	})
}

func (Parser) setTags(s *Settings, value *yaml.Node) error {
	s.Tags = []string{}
	return eachWord(value, "a list of build tags, such as [e2e]", func(item *yaml.Node) error {
		if !buildTag.MatchString(item.Value) {
			return faultAt(item, "%q is not one build tag; give each as an item of the list", item.Value)
		}
		s.Tags = append(s.Tags, item.Value)
		return nil
	})
}

func setBool(setting **bool, value *yaml.Node) error {
	on, ok := boolOf(value)
	if !ok {
		return mismatch(value, "true or false")
	}
	*setting = &on
	return nil
}

func addPatterns(list *[]*regexp.Regexp, value *yaml.Node) error {
	return eachWord(value, "a list of regular expressions, such as [^test/]", func(item *yaml.Node) error {
		pattern, err := regexp.Compile(item.Value)
		cause, _ := errors.AsType[*syntax.Error](err)
		switch {
		case item.Value == "":
			return faultAt(item, "an empty pattern would match every file")
		case cause != nil && (cause.Code == syntax.ErrMissingRepeatArgument || cause.Code == syntax.ErrInvalidRepeatOp):
			return faultAt(item, "%v; write a regular expression such as ^test/, not a glob", err)
		case err != nil:
			return faultAt(item, "%v", err)
		}
		*list = append(*list, pattern)
		return nil
	})
}
