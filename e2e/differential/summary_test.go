package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/verdict"
)

// table counts the programs by rule, and the harmed ones also by property.
func table(rules []string, trials []*trial) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, "rule\tprograms\treported\tfixed\tharmed:")
	for _, property := range verdict.Properties {
		fmt.Fprint(columns, "\t", property)
	}
	row := func(name string, trials []*trial) {
		fmt.Fprintf(columns, "\n%s\t%d", name, len(trials))
		for _, counted := range []func(*trial) bool{(*trial).reported, (*trial).gotFix, (*trial).harmed} {
			fmt.Fprint(columns, "\t", len(filter(trials, counted)))
		}
		for _, property := range verdict.Properties {
			fmt.Fprint(columns, "\t", len(filter(trials, func(tr *trial) bool { return verdict.Breaks(tr.harms, property) })))
		}
	}
	for _, rule := range rules {
		row(rule, ofRule(trials, rule))
	}
	row("all", trials)
	_ = columns.Flush() // A strings.Builder does not fail.
	return text.String()
}

// unfixedCores shows where a pass says nothing about safety.
func unfixedCores(trials []*trial) []string {
	unfixed := map[string]bool{}
	for _, tr := range trials {
		unfixed[tr.Core] = true
	}
	for _, tr := range filter(trials, (*trial).gotFix) {
		delete(unfixed, tr.Core)
	}
	return slices.Sorted(maps.Keys(unfixed))
}

// failure says what is wrong with a program's finding or fix.
func (tr *trial) failure(withCode bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "seed %d, %s (%s)", *seed, tr.Name, tr.Core)
	if !tr.reported() {
		text.WriteString("\nnot reported")
	}
	for _, harm := range tr.harms {
		fmt.Fprintf(&text, "\n%s: %s", harm.Property, harm.Difference)
		if harm.Scenario != "" {
			fmt.Fprintf(&text, " [%s]", harm.Scenario)
		}
	}
	if withCode {
		fmt.Fprintf(&text, "\n--- before\n%s", withoutImports(tr.Original))
		if tr.gotFix() {
			fmt.Fprintf(&text, "--- after\n%s", withoutImports(tr.fixed))
		}
	}
	return text.String()
}

func withoutImports(code string) string {
	if _, declarations, ok := strings.Cut(code, "\n)\n\n"); ok {
		return declarations
	}
	return code
}
