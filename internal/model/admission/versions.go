package admission

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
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

// maxVersionTests bounds the searches through one function.
const maxVersionTests = 8

func (e *evaluation) versionTests() []VersionTest {
	var tests []VersionTest
	for instr := range e.Instructions() {
		if len(tests) == maxVersionTests {
			break
		}
		inner, asText := e.bypasses[instr], true
		pairs := inner.Of
		if pairs == (Pairs{}) {
			pairs, asText = e.versionsComparedBy(instr)
		}
		if pairs == (Pairs{}) || instr.Source() == nil {
			continue
		}
		result := e.values[instr.ID()]
		test := VersionTest{At: instr.Source(), of: pairs, when: result.When, reads: result.Deps, steps: inner.Steps}
		if accepted, skipped := e.skipAfter(instr); asText && accepted != nil && skipped != nil {
			if test.Bypasses = true; inner.Of == (Pairs{}) {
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
		asText = (instr.Op == token.EQL || instr.Op == token.NEQ) && isBasic(instr.X.Type(), types.IsString)
	case *ir.Call:
		// Data that is put together after a test depends on it, but gives no verdict of its own.
		if t := instr.Type().Underlying(); is[*types.Map](t) || is[*types.Slice](t) || isBasic(t, types.IsString) {
			return Pairs{}, false
		}
		results = append(results, e.tuples[instr]...)
		asText = isBasic(instr.Type(), types.IsBoolean) && !results[0].Parsed
	default:
		return Pairs{}, false
	}
	var deps Deps
	for _, result := range results {
		deps = deps.or(result.Deps)
	}
	for _, operand := range instr.Operands(nil) {
		if earlier, ok := program.Unwrap(*operand).(ir.Instruction); ok && e.values[earlier.ID()].Deps.Versions != (Pairs{}) {
			return Pairs{}, false
		}
	}
	return deps.Versions, asText
}

func isBasic(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// skipAfter returns a return that accepts a stale request after test, and the first check that only a current request meets. Either may be nil.
func (e *evaluation) skipAfter(test ir.Instruction) (accepted, skipped *ir.Return) {
	for _, block := range e.stalePaths(test.Block(), nil) {
		if ret, ok := block.Control().(*ir.Return); ok && e.exitAt(ret).accepts.Has(Stale) && !e.answersOutOfSight(ret) {
			accepted = ret
		}
	}
	for ret := range e.Returns() {
		x := e.exitAt(ret)
		if x.denies.Has(updates) && !x.denies.Has(Stale) && x.refusal.Reason != failedCall && paths.Reaches(test, ret) && (skipped == nil || ret.Pos() < skipped.Pos()) {
			skipped = ret
		}
	}
	return accepted, skipped
}

// stalePaths returns the blocks that a stale update can reach from start without leaving barrier.
func (e *evaluation) stalePaths(start, barrier *ir.BasicBlock) []*ir.BasicBlock {
	return postorder(e.IR, []*ir.BasicBlock{start}, func(from *ir.BasicBlock) []*ir.BasicBlock {
		return slices.DeleteFunc(slices.Clone(from.Succs), func(to *ir.BasicBlock) bool {
			return from == barrier || !e.edge(from, to).requests.Has(Stale)
		})
	})
}

// MustDiffer reports whether cond has the given outcome only if the versions differ.
func (t VersionTest) MustDiffer(cond ast.Expr, outcome bool) bool {
	if cond = ast.Unparen(cond); cond == t.At {
		return outcome && !t.when.Unset.Has(Stale) || !outcome && !t.when.Set.Has(Stale)
	}
	switch cond := cond.(type) {
	case *ast.UnaryExpr:
		return cond.Op == token.NOT && t.MustDiffer(cond.X, !outcome)
	case *ast.BinaryExpr:
		return cond.Op == token.LAND && outcome && (t.MustDiffer(cond.X, true) || t.MustDiffer(cond.Y, true))
	}
	return false
}
