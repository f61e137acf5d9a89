// Package plugin registers ctrlvet as a golangci-lint module plugin.
package plugin

import (
	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/suite"
)

func init() { register.Plugin("ctrlvet", newLinter) }

type linter []*analysis.Analyzer

// newLinter is given linters.settings.custom.ctrlvet.settings of .golangci.yml.
func newLinter(settings any) (register.LinterPlugin, error) {
	given, err := suite.Parser().Plugin(settings)
	if err != nil {
		return nil, err
	}
	project, err := suite.Open(given)
	if err != nil {
		return nil, err
	}
	project.DriverReadsNolint = true
	key, err := suite.CacheKey(project)
	if err != nil {
		return nil, err
	}
	analyzers := suite.Analyzers(project)
	if key != "" {
		// The names of its analyzers are all that a plugin can add to the key of golangci-lint's cache.
		analyzers = append(analyzers, &analysis.Analyzer{
			Name: "ctrlvetfiles" + key,
			Doc:  "stand for the configuration and the baseline in the cache's key",
			Run:  func(*analysis.Pass) (any, error) { return nil, nil },
		})
	}
	return linter(analyzers), nil
}

func (l linter) BuildAnalyzers() ([]*analysis.Analyzer, error) { return l, nil }

func (linter) GetLoadMode() string { return register.LoadModeTypesInfo }
