// Package analyzers exports ctrlvet's rules for go/analysis drivers:
//
//	multichecker.Main(analyzers.All()...)
package analyzers

import (
	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/suite"
)

// CategoryUnchecked is the category of a diagnostic which says that a function
// could not be checked. A driver must not call such a package clean.
const CategoryUnchecked = finding.CategoryUnchecked

// A Severity says how much a finding matters. A diagnostic's message starts with it.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"   // the code shows the harm
	SeverityWarning Severity = "warning" // the code recovers, or the harm depends on something unseen
)

// Options selects rules by name, and their findings. In each list, "all" stands
// for every rule. A field that is set wins over .ctrlvet.yaml. Without that file,
// the zero value gives the errors and warnings of every rule.
type Options struct {
	Enable  []string // run only these; empty means all
	Disable []string // do not run these, even if enabled
	Strict  []string // also report the strict findings of these
	// Severity is the least that is reported and fixed; empty means warning.
	// Strict findings are warnings, so SeverityError hides them too.
	Severity Severity
}

// All returns every rule at its default level. See [New].
func All() []*analysis.Analyzer {
	list, _ := New(Options{}) // no names, so no error
	return list
}

// New returns an analyzer for each selected rule, followed by one named
// "ctrlvet" that reports faulty ignore comments and unchecked functions.
// The analyzers of one call work together: do not mix those of two.
// They read each .ctrlvet.yaml and .ctrlvet-baseline above the code once.
// It fails if a name or the severity is unknown, or no rule is left.
func New(opts Options) ([]*analysis.Analyzer, error) {
	given := config.Settings{Enable: opts.Enable, Disable: opts.Disable, Severity: config.Level(opts.Severity)}
	if len(opts.Strict) > 0 {
		given.Strict = opts.Strict
	}
	if err := suite.Parser().Check(given); err != nil {
		return nil, err
	}
	project, err := suite.Open(given)
	if err != nil {
		return nil, err
	}
	return suite.Analyzers(project), nil
}
