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

// Options selects rules and their level by rule name. In each list, "all"
// stands for every rule. The zero value runs every rule at its default level.
type Options struct {
	Enable  []string // run only these; empty means all
	Disable []string // do not run these, even if enabled
	Strict  []string // also report the strict findings of these
}

// All returns every rule at its default level. See [New].
func All() []*analysis.Analyzer {
	list, _ := New(Options{}) // no names, so no error
	return list
}

// New returns an analyzer for each selected rule, followed by one named
// "ctrlvet" that reports faulty ignore comments and unchecked functions.
// The analyzers of one call work together: do not mix those of two.
// It fails if a name is unknown or no rule is left.
func New(opts Options) ([]*analysis.Analyzer, error) {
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
		if in(opts.Strict) {
			choice.Level = finding.Strict
		}
		choices = append(choices, choice)
	}
	if !slices.ContainsFunc(choices, func(c finding.Choice) bool { return c.Enabled }) {
		return nil, fmt.Errorf("every rule is disabled, so nothing would be checked")
	}
	return finding.Analyzers(choices), nil
}
