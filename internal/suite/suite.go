// Package suite joins the rules with a project's settings and baselines, in the same way for every driver.
package suite

import (
	"os"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/projectfile"
)

// Parser returns the parser of settings for these rules.
func Parser() (parser config.Parser) {
	for _, rule := range rules {
		parser.Rules = append(parser.Rules, rule.Name)
	}
	return parser
}

// Open returns the project of a run with the given settings. It reads no file yet.
func Open(given config.Settings) (finding.Project, error) {
	resolver, err := Parser().NewResolver(given)
	return finding.Project{Config: resolver, Baselines: baseline.NewFinder()}, err
}

// Analyzers returns an analyzer for each rule that the given settings leave on, then the one named "ctrlvet".
func Analyzers(project finding.Project) []*analysis.Analyzer {
	return finding.Analyzers(rules, project)
}

// Joiner returns the rules that judge a whole project, or nil if the given settings leave none on.
func Joiner(project finding.Project) *finding.Joiner { return finding.NewJoiner(rules, project) }

// NeedsProject reports whether some findings of a rule come from its view of a whole project.
func NeedsProject(name string) bool {
	return slices.ContainsFunc(rules, func(rule *finding.Rule) bool { return rule.Name == name && rule.Join != nil })
}

// CacheKey returns what a driver in the current folder must add to the key of
// its cache, which knows nothing of the project's files. It is "" if there are none.
func CacheKey(project finding.Project) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	// Else each package would repeat the error, and only after a long build.
	if err := project.Read(dir); err != nil {
		return "", err
	}
	return projectfile.Digest(dir, config.Format, baseline.Format), nil
}
