// Package proof shows on a real API server that what a rule reports does harm,
// and that its fix cures it.
//
// A rule's folder, proofs/RULE, holds scenarios and two packages for ctrlvet to
// check: faulty, which it must report, and sound, on which it must be quiet.
package proof

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

// A Case is a [Fault] or a [Quiet], or for whole projects a [Project] or a [Demonstration].
type Case interface {
	name() string
	prove(t *testing.T, b *bench, rule string)
}

// A Fault is one shape of faulty code, with the harm it does and the cure.
// Outcome has only exported fields, because it travels between processes as JSON.
type Fault[Code, Outcome any] struct {
	Name     string
	Reported string // where the finding is, in package faulty: "Func" or "Type.Method"
	Says     string // words of the message that name this harm
	Leaves   string // words of the warning that remains after the fix, if one does

	Faulty Code
	Remedy Code // from package sound, if and only if ctrlvet offers no fix

	Scenario   func(*cluster.Sandbox, Code) Outcome
	Harm, Cure Outcome
}

// faultCase is what the harness needs of a [Fault], whatever its type arguments.
type faultCase interface {
	Case
	reportedIn() string
	observe(*cluster.Sandbox) any
}

func (f Fault[Code, Outcome]) name() string                   { return f.Name }
func (f Fault[Code, Outcome]) reportedIn() string             { return f.Reported }
func (f Fault[Code, Outcome]) observe(s *cluster.Sandbox) any { return f.Scenario(s, f.Faulty) }

func (f Fault[Code, Outcome]) prove(t *testing.T, b *bench, rule string) {
	if cmp.Equal(f.Harm, f.Cure, cmpopts.EquateEmpty()) {
		t.Fatal("Harm and Cure are the same, so the case shows nothing")
	}
	if f.Says == "" {
		t.Fatal("Says is empty, so any message would do")
	}
	hasRemedy := !reflect.ValueOf(&f.Remedy).Elem().IsZero()

	t.Run("reported", func(t *testing.T) {
		found := b.before.in(rule, f.Reported)
		switch {
		case len(found) != 1 || found[0].rule != rule:
			t.Errorf("want one %s finding in %s, got %v", rule, f.Reported, found)
		case !strings.Contains(found[0].message, f.Says):
			t.Errorf("want a message with %q, got %v", f.Says, found[0])
		case found[0].fixable && hasRemedy:
			t.Errorf("ctrlvet has a fix; delete Remedy so that the fix is proved: %v", found[0])
		case !found[0].fixable && !hasRemedy:
			t.Errorf("ctrlvet has no fix, and the case has no Remedy: %v", found[0])
		default:
			t.Log(found[0].message)
		}
	})
	t.Run("harm", func(t *testing.T) {
		expect(t, f.Harm, f.Scenario(cluster.NewSandbox(t, b.access), f.Faulty))
	})
	if hasRemedy {
		t.Run("remedy", func(t *testing.T) {
			expect(t, f.Cure, f.Scenario(cluster.NewSandbox(t, b.access), f.Remedy))
		})
		return
	}
	t.Run("fixed", func(t *testing.T) {
		switch left := b.after.in(rule, f.Reported); {
		case f.Leaves == "" && len(left) > 0:
			t.Errorf("still reported after -fix: %v", left)
		case f.Leaves != "" && (len(left) != 1 || !strings.Contains(left[0].message, f.Leaves)):
			t.Errorf("want a message with %q after -fix, got %v", f.Leaves, left)
		}
		var outcome Outcome
		b.observeFixed(t, rule, f.Name, &outcome)
		expect(t, f.Cure, outcome)
	})
}

// Quiet is code from package sound that resembles a fault but does no harm.
type Quiet[Code, Outcome any] struct {
	Name     string
	Code     Code
	Scenario func(*cluster.Sandbox, Code) Outcome
	Want     Outcome
}

func (q Quiet[Code, Outcome]) name() string { return q.Name }

func (q Quiet[Code, Outcome]) prove(t *testing.T, b *bench, _ string) {
	expect(t, q.Want, q.Scenario(cluster.NewSandbox(t, b.access), q.Code))
}

func expect[Outcome any](t *testing.T, want, got Outcome) {
	t.Helper()
	t.Logf("%+v", got)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("unexpected outcome (-want +got):\n%s", diff)
	}
}
