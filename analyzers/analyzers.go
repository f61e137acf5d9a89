// Package analyzers exports ctrlvet's rules for go/analysis drivers:
//
//	multichecker.Main(analyzers.All()...)
package analyzers

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/finding"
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
// for every rule. The zero value gives the errors and warnings of every rule.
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
// It fails if a name or the severity is unknown, or no rule is left.
func New(opts Options) ([]*analysis.Analyzer, error) {
	if !slices.Contains([]Severity{"", SeverityError, SeverityWarning}, opts.Severity) {
		return nil, fmt.Errorf("unknown severity %q; the severities are %s and %s", opts.Severity, SeverityError, SeverityWarning)
	}
	var names []string
	for _, rule := range suite {
		names = append(names, rule.Name)
	}
	for _, name := range slices.Concat(opts.Enable, opts.Disable, opts.Strict) {
		if name != "all" && !slices.Contains(names, name) {
			return nil, fmt.Errorf("unknown rule %q; the rules are %s", name, strings.Join(names, ", "))
		}
	}
	var choices []finding.Choice
	for _, rule := range suite {
		in := func(list []string) bool { return slices.Contains(list, rule.Name) || slices.Contains(list, "all") }
		choice := finding.Choice{Rule: rule, Level: finding.Warning, Enabled: (len(opts.Enable) == 0 || in(opts.Enable)) && !in(opts.Disable)}
		switch {
		case opts.Severity == SeverityError:
			choice.Level = finding.Error
		case in(opts.Strict):
			choice.Level = finding.Strict
		}
		choices = append(choices, choice)
	}
	if !slices.ContainsFunc(choices, func(c finding.Choice) bool { return c.Enabled }) {
		return nil, fmt.Errorf("every rule is disabled, so nothing would be checked")
	}
	return finding.Analyzers(choices), nil
}
