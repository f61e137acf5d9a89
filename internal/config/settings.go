// Package config reads ctrlvet's settings from .ctrlvet.yaml, from flags and
// from the settings of the golangci-lint plugin, and works out which hold for a file.
package config

import (
	"regexp"
	"slices"
)

// A Level is a severity, or another choice of how to report a rule.
type Level string

// The levels. Only the first two are severities.
const (
	Error   Level = "error"
	Warning Level = "warning"
	On      Level = "on" // as the rule grades each finding
	Off     Level = "off"
)

// All stands for every rule in a list of rules.
const All = "all"

// Settings is what one source says. A zero field says nothing.
type Settings struct {
	Enable, Disable []string
	Strict          []string // empty and not nil for "none"
	Severity        Level
	Rules           map[string]Level
	UnusedIgnores   *bool
	Baseline        *bool
	Exclude         []*regexp.Regexp
	Tags            []string // empty and not nil for "none"
}

// Switches returns whether s leaves a rule on, given whether it was.
func (s Settings) Switches(rule string, on bool) bool {
	switch level, named := s.Rules[rule]; {
	case holds(s.Disable, rule):
		return false
	case named:
		return level != Off
	case len(s.Enable) > 0:
		return holds(s.Enable, rule)
	}
	return on
}

// UsesBaseline reports whether baselines hide findings.
func (s Settings) UsesBaseline() bool { return s.Baseline == nil || *s.Baseline }

func holds(list []string, rule string) bool {
	return slices.Contains(list, rule) || slices.Contains(list, All)
}

// A Policy is the settings that hold for one Go file.
type Policy struct {
	Excluded bool
	layers   []Settings // a later one wins
}

// Runs reports whether the rule is on.
func (p Policy) Runs(rule string) bool {
	on := true
	for _, s := range p.layers {
		on = s.Switches(rule, on)
	}
	return on
}

// IsStrict reports whether the rule's strict findings are wanted.
func (p Policy) IsStrict(rule string) bool {
	return holds(p.last(func(s Settings) bool { return s.Strict != nil }).Strict, rule)
}

// ShowsWarnings reports whether findings below errors are wanted.
func (p Policy) ShowsWarnings() bool {
	return p.last(func(s Settings) bool { return s.Severity != "" }).Severity != Error
}

// Level returns Error or Warning if all findings of the rule are to have that severity.
func (p Policy) Level(rule string) Level {
	return p.last(func(s Settings) bool { return s.Rules[rule] != "" }).Rules[rule]
}

// ReportsUnusedIgnores reports whether an ignore comment that silences nothing is a finding.
func (p Policy) ReportsUnusedIgnores() bool {
	wanted := p.last(func(s Settings) bool { return s.UnusedIgnores != nil }).UnusedIgnores
	return wanted != nil && *wanted
}

func (p Policy) last(speaks func(Settings) bool) Settings {
	for _, s := range slices.Backward(p.layers) {
		if speaks(s) {
			return s
		}
	}
	return Settings{}
}
