// Package differential tests ctrlvet's fixes by running generated programs before and after them.
package differential

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/grammar"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/verdict"
)

var (
	seed     = flag.Uint64("seed", 1, "seed of the generator")
	perRule  = flag.Int("programs", 80, "`number` of programs for each rule")
	binary   = flag.String("ctrlvet", "", "test the binary at this `path`, and not one built from the checkout")
	keep     = flag.String("keep", "", "leave the generated code in this `folder`, which must be new or empty")
	maxShown = flag.Int("show", 2, "print the code of this `number` of failures for each rule")
)

// A trial follows one program through the test.
type trial struct {
	grammar.Program
	findings []finding // of the program's rule
	fixed    string    // the code after the fix, if one was offered
	harms    []verdict.Harm
}

func (tr *trial) blame(property verdict.Property, difference string) {
	tr.harms = append(tr.harms, verdict.Harm{Property: property, Difference: difference})
}

func (tr *trial) reported() bool { return len(tr.findings) > 0 }
func (tr *trial) gotFix() bool   { return tr.fixed != "" }
func (tr *trial) harmed() bool   { return len(tr.harms) > 0 }
func (tr *trial) runnable() bool { return tr.gotFix() && !verdict.Breaks(tr.harms, verdict.Compiles) }

func TestFixesDoNoHarm(t *testing.T) {
	programs, err := grammar.Generate(*seed, *perRule)
	must(t, err)
	var trials []*trial
	var rules []string
	for _, p := range programs {
		trials, rules = append(trials, &trial{Program: p}), append(rules, p.Rule)
	}
	rules = slices.Compact(rules)

	w := newWorkspace(t, trials)
	applyFixes(t, w, rules, trials)
	runs := runVersions(t, w, trials)

	for _, rule := range rules {
		t.Run(rule, func(t *testing.T) { judgeRule(t, ofRule(trials, rule)) })
	}
	t.Logf("seed %d, %d runs\n%s", *seed, runs, table(rules, trials))
	if cores := unfixedCores(trials); len(cores) > 0 {
		t.Logf("cores that never got a fix:\n%s", strings.Join(cores, "\n"))
	}
}

func judgeRule(t *testing.T, trials []*trial) {
	if !slices.ContainsFunc(trials, (*trial).gotFix) {
		t.Error("no program got a fix")
	}
	shown := 0
	for _, tr := range trials {
		missed := tr.Plain && !tr.reported()
		if missed || tr.harmed() {
			t.Error(tr.failure(shown < *maxShown))
			shown++
		}
	}
}

func ofRule(trials []*trial, rule string) []*trial {
	return filter(trials, func(tr *trial) bool { return tr.Rule == rule })
}

func filter(trials []*trial, wanted func(*trial) bool) []*trial {
	return slices.DeleteFunc(slices.Clone(trials), func(tr *trial) bool { return !wanted(tr) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
