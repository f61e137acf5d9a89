package proof

import (
	"maps"
	"os"
	"slices"
	"testing"
)

// Rules maps the name of a rule to the cases that prove it.
type Rules map[string][]Case

// Prove runs a subtest for each rule that ctrlvet has. It must be called from the module's root.
func Prove(t *testing.T, rules Rules) {
	if encoded, ok := os.LookupEnv(orderVariable); ok {
		carryOut(t, encoded, rules)
		return
	}
	b := newBench(t)
	names := slices.AppendSeq(slices.Clone(b.rules), maps.Keys(rules))
	for _, rule := range slices.Compact(slices.Sorted(slices.Values(names))) {
		t.Run(rule, func(t *testing.T) { b.proveRule(t, rule, rules[rule]) })
	}
}

func (b *bench) proveRule(t *testing.T, rule string, cases []Case) {
	if !slices.Contains(b.rules, rule) {
		t.Errorf("ctrlvet has no rule named %s", rule)
	}
	proved := map[string]bool{}
	for _, c := range cases {
		if fault, ok := c.(interface{ reportedIn() string }); ok {
			proved[fault.reportedIn()] = true
		}
		t.Run(c.name(), func(t *testing.T) { c.prove(t, b, rule) })
	}
	if len(proved) == 0 {
		t.Errorf("rule %s has no proof; docs/proofs.md says how to add one", rule)
	}
	for _, f := range slices.Concat(b.before, b.after) {
		if f.folder == rule && (f.pkg != faultyPackage || !proved[f.function]) {
			t.Errorf("no case expects this finding: %v", f)
		}
	}
}
