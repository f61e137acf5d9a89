package errflow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Passage is what has become of an error by the time that a function returns.
type Passage struct {
	Uses  Uses
	End   finding.SourcePos // the last thing that happened to it: where it is returned, tested, logged or dropped
	Fatal bool              // it ends in a panic or an exit
	// CauseLostAt is where it is first returned in a form in which IsConflict cannot find it.
	CauseLostAt finding.SourcePos
}

// GoesOn reports whether the error leaves the function, so that its caller decides.
func (p Passage) GoesOn() bool { return p.Uses.Has(Returned | CauseLost | leaves) }

// PassageOf returns what becomes of the error of c in the function that makes the call.
func PassageOf(c *program.Call) Passage { return Carry(c, Passage{Uses: Returned}) }

// Carry returns what the caller makes of an error that met the given passage in the callee.
func Carry(c *program.Call, p Passage) Passage {
	f := c.In
	if c.PassedTo() != nil && isRetried(c, p) {
		p.Uses, p.End = p.Uses|Retried, f.Package.PosOf(c.Instr.Pos())
	}
	if p.Uses.Has(Returned | CauseLost) {
		outer := outerPassage(c)
		if !p.Uses.Has(Retried | Tested | Requeued) {
			p.End, p.Fatal = outer.End, outer.Fatal
		}
		if !p.Uses.Has(CauseLost) && outer.Uses.Has(CauseLost) {
			p.CauseLostAt = outer.End
		}
		p.Uses = p.Uses.then(outer.Uses)
	}
	if f.Parent == nil && p.Uses.Has(leaves) {
		p.Uses = p.Uses&^leaves | Returned
	}
	return p
}

// outerPassage follows the error of c or, for a function that is passed on, that of the call that runs it.
func outerPassage(c *program.Call) Passage {
	here := c.In.Package.PosOf(c.Instr.Pos())
	switch runner := c.PassedTo(); {
	case runner == nil:
		return followError(c.In, c).passage(c)
	case program.ErrorIndex(runner.Signature()) >= 0 && (c.RunsClosure() || runner.Runner() != 0):
		return followError(c.In, runner).passage(runner)
	case c.RunsClosure():
		return Passage{Uses: leaves, End: here} // a group or a pool, whose error comes back some other way
	}
	return Passage{Uses: Escaped, End: here}
}

// isRetried reports whether the call that a function is passed to runs it again after the error.
func isRetried(c *program.Call, p Passage) bool {
	switch c.PassedTo().Runner() {
	case kube.RetriesConflicts, kube.RetriesChosen:
		return p.Uses != 0
	case kube.Polls:
		return !kube.EndsOnError(c.PassedTo().Callee) || !p.Uses.Has(Returned|CauseLost) && (c.Body == nil || mayAskForMore(c.Body, p))
	}
	return false
}

// mayAskForMore reports whether the condition of a poll can answer "not yet" after an error that it does not return.
func mayAskForMore(f *program.Func, p Passage) bool {
	return slices.ContainsFunc(slices.Collect(f.Returns()), func(ret *ir.Return) bool {
		at := f.Package.PosOf(ret.Pos())
		isEarlier := at.File == p.End.File && at.Line < p.End.Line && p.End.Line <= f.Package.PosOf(f.Syntax().End()).Line
		return !isEarlier && paths.ZeronessOf(f, storedResult(ret.Results[0]), paths.Facts{}) != paths.NonZero
	})
}

// IsRepeatedUntilSuccess reports whether c is in a loop that its success ends and its failure does not.
func IsRepeatedUntilSuccess(c *program.Call) bool {
	index := program.ErrorIndex(c.Signature())
	if index < 0 || !paths.InCycle(c.Instr.Block()) {
		return false
	}
	loop := c.Instr.Block().SCC
	return slices.ContainsFunc(loop.Blocks, func(block *ir.BasicBlock) bool {
		test, ok := block.Control().(*ir.If)
		if !ok {
			return false
		}
		tested, _ := paths.NilTest(test.Cond)
		succeeded, failed := branchesOf(test)
		return slices.Contains(memory.Locations(c.In, tested), memory.RootOf(c.Instr, index)) && failed.SCC == loop && succeeded.SCC != loop
	})
}

// MayAskForRequeueAfter reports whether f is a reconciler that can ask for another run, with no error, after c.
func MayAskForRequeueAfter(f *program.Func, c *program.Call) (*ir.Return, bool) {
	for ret := range f.Returns() {
		if len(ret.Results) == 2 && asksForRequeue(storedResult(ret.Results[0])) && program.IsNil(storedResult(ret.Results[1])) && paths.Reaches(c.Instr, ret) {
			return ret, true
		}
	}
	return nil, false
}
