// Package plugin registers ctrlvet as a golangci-lint module plugin.
package plugin

import (
	"fmt"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/analyzers"
)

func init() { register.Plugin("ctrlvet", newLinter) }

// settings is linters.settings.custom.ctrlvet.settings in .golangci.yml.
type settings struct {
	Enable  []string `json:"enable"`
	Disable []string `json:"disable"`
	// Strict is a boolean or a list of rules, like the -strict flag.
	Strict   any                `json:"strict"`
	Severity analyzers.Severity `json:"severity"`
}

func (s settings) strictRules() ([]string, error) {
	switch s.Strict {
	case true:
		return []string{"all"}, nil
	case false:
		return nil, nil
	}
	rules, err := register.DecodeSettings[[]string](s.Strict)
	if err != nil {
		return nil, fmt.Errorf("strict must be true, false or a list of rules, not %v", s.Strict)
	}
	return rules, nil
}

type linter []*analysis.Analyzer

func newLinter(raw any) (register.LinterPlugin, error) {
	s, err := register.DecodeSettings[settings](raw)
	if err != nil {
		return nil, fmt.Errorf("%w; ctrlvet takes the lists enable and disable, strict and severity", err)
	}
	strict, err := s.strictRules()
	if err != nil {
		return nil, err
	}
	suite, err := analyzers.New(analyzers.Options{Enable: s.Enable, Disable: s.Disable, Strict: strict, Severity: s.Severity})
	return linter(suite), err
}

func (l linter) BuildAnalyzers() ([]*analysis.Analyzer, error) { return l, nil }

func (linter) GetLoadMode() string { return register.LoadModeTypesInfo }
