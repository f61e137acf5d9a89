package admission

import (
	"go/ast"
	"go/token"
	"go/types"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/is"
)

// A VersionTest is a place where a function compares the resource versions of two objects.
type VersionTest struct {
	At ast.Node // the comparison, or the call that leads to it
	// Bypasses is set if the versions are compared as text, and a request with different ones is let past a check.
	Bypasses bool

	of    Pairs
	when  When
	reads Deps
	steps []finding.Step // of a bypass: the comparison, the acceptance and the check
}

// A Bypass is a function's acceptance of inputs without its checks when their versions differ.
type Bypass struct {
	Of    Pairs
	Steps []finding.Step
}

func (e *evaluation) versionTests() []VersionTest {
	var tests []VersionTest
	for instr := range e.Instructions() {
		inner, asText := e.bypasses[instr], true
		pairs := inner.Of
		if pairs == nil {
			pairs, asText = e.versionsComparedBy(instr)
		}
		if pairs == nil || instr.Source() == nil {
			continue
		}
		if len(tests) == maxVersionTests {
			e.giveUp(maxVersionTests, "comparisons of resource versions")
			break
		}
		result := e.values[instr.ID()]
		test := VersionTest{At: instr.Source(), of: pairs, when: result.When, reads: result.Deps, steps: inner.Steps}
		if accepted, skipped := e.skipAfter(instr); asText && accepted != nil && skipped != nil {
			if test.Bypasses = true; inner.Of == nil {
				test.steps = append(versionsComparedIn(result.Deps.Witnesses, ^Inputs(0), ^Inputs(0)),
					e.stepAt(accepted, "a request whose versions differ is allowed here"), e.stepAt(skipped, "such a request never meets this check"))
			}
		}
		tests = append(tests, test)
	}
	return tests
}

// versionsComparedBy returns the inputs whose versions instr is the first in its function to compare.
func (e *evaluation) versionsComparedBy(instr ir.Instruction) (pairs Pairs, asText bool) {
	results := []Value{e.values[instr.ID()]}
	switch instr := instr.(type) {
	case *ir.BinOp:
	case *ir.Call:
		// Data that is put together after a test depends on it, but gives no verdict of its own.
		if t := instr.Type().Underlying(); is.A[*types.Map](t) || is.A[*types.Slice](t) || program.IsBasicOf(t, types.IsString) {
			return nil, false
		}
		results = append(results, e.tuples[instr]...)
	default:
		return nil, false
	}
	var deps Deps
	for _, result := range results {
		deps = deps.or(result.Deps)
	}
	for _, operand := range instr.Operands(nil) {
		if earlier, ok := program.Unwrap(*operand).(ir.Instruction); ok && e.values[earlier.ID()].Deps.Versions != nil {
			return nil, false
		}
	}
	return deps.Versions, program.IsBasicOf(instr.(ir.Value).Type(), types.IsBoolean) && !results[0].Parsed
}

// skipAfter returns a return that accepts a stale request after test, and the first check that it may not have met. Either may be nil.
func (e *evaluation) skipAfter(test ir.Instruction) (accepted, skipped *ir.Return) {
	var checks []*ir.BasicBlock
	var first *ir.Return
	for ret := range e.Returns() {
		if x := e.exitAt(ret); x.denies.Has(Current|Deleting) && x.refusal.Reason != failedCall && paths.Reaches(test, ret) {
			if checks, first = append(checks, ret.Block()), earlier(first, ret); !x.denies.Has(Stale) {
				skipped = earlier(skipped, ret)
			}
		}
	}
	open := e.stalePaths(nil, test.Block())
	if skipped == nil {
		open, skipped = e.stalePaths(nil, e.escapes(open, checks)...), first
	}
	for _, block := range open {
		if ret, ok := block.Control().(*ir.Return); ok && e.exitAt(ret).accepts.Has(Stale) && !e.answersOutOfSight(ret) {
			accepted = earlier(accepted, ret)
		}
	}
	return accepted, skipped
}

func earlier(a, b *ir.Return) *ir.Return {
	if a != nil && a.Pos() < b.Pos() {
		return a
	}
	return b
}

// escapes returns the blocks that lead to none of the checks, and that some stale updates, but no others, enter from the given ones.
// A way that compares the objects' content is left out: it may be open only to those that change nothing.
func (e *evaluation) escapes(blocks, checks []*ir.BasicBlock) (escapes []*ir.BasicBlock) {
	checked := paths.ApproachTo(e.IR, checks)
	for _, from := range blocks {
		for _, to := range from.Succs {
			if edge := e.edge(from, to); checked.Has(from) && !checked.Has(to) && edge.requests&updates == Stale && edge.control.Contents == nil {
				escapes = append(escapes, to)
			}
		}
	}
	return escapes
}

// stalePaths returns the blocks that a stale update can reach from the starts without leaving barrier.
func (e *evaluation) stalePaths(barrier *ir.BasicBlock, starts ...*ir.BasicBlock) (reached []*ir.BasicBlock) {
	search := paths.NewSearch[struct{}](e.Func)
	search.Enter(starts...)
	for state := range search.States() {
		from := state.At.Block()
		reached = append(reached, from)
		for _, to := range from.Succs {
			if from != barrier && e.edge(from, to).requests.Has(Stale) {
				search.Enter(to)
			}
		}
	}
	return reached
}

// MustDiffer reports whether cond has the given outcome only if the versions differ.
func (t VersionTest) MustDiffer(cond ast.Expr, outcome bool) bool {
	if cond = ast.Unparen(cond); cond == t.At {
		return outcome && !t.when.Set.Has(Current|Deleting) || !outcome && !t.when.Unset.Has(Current|Deleting)
	}
	switch cond := cond.(type) {
	case *ast.UnaryExpr:
		return cond.Op == token.NOT && t.MustDiffer(cond.X, !outcome)
	case *ast.BinaryExpr:
		return cond.Op == token.LAND && outcome && (t.MustDiffer(cond.X, true) || t.MustDiffer(cond.Y, true))
	}
	return false
}
