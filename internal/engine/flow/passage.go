package flow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Passage is what has become of an error by the time that a function returns.
type Passage struct {
	Fate  Fate
	End   finding.SourcePos // the last thing that happened to it: where it is returned, tested, logged or dropped
	Fatal bool              // it ends in a panic or an exit
	// Flattening is where it is first returned in a form in which IsConflict cannot find it.
	Flattening finding.SourcePos
}

// GoesOn reports whether the error leaves the function, so that its caller decides.
func (p Passage) GoesOn() bool { return p.Fate.Has(Returned | Flattened | leaves) }

// Passage returns what becomes of the error of c in the function that makes the call.
func (c *Call) Passage() Passage { return c.Carry(Passage{Fate: Returned}) }

// Carry returns what the caller makes of an error that met the given passage in the callee.
func (c *Call) Carry(p Passage) Passage {
	f := c.In
	if c.PassedTo() != nil && c.isRetried(p) {
		p.Fate, p.End = p.Fate|Retried, f.Package.PosOf(c.Instr.Pos())
	}
	if p.Fate.Has(Returned | Flattened) {
		outer := c.outerPassage()
		if !p.Fate.Has(Retried | Tested | Requeued) {
			p.End, p.Fatal = outer.End, outer.Fatal
		}
		if !p.Fate.Has(Flattened) && outer.Fate.Has(Flattened) {
			p.Flattening = outer.End
		}
		p.Fate = p.Fate.then(outer.Fate)
	}
	if f.Parent == nil && p.Fate.Has(leaves) {
		p.Fate = p.Fate&^leaves | Returned
	}
	return p
}

// outerPassage follows the error of c or, for a function that is passed on, that of the call that runs it.
func (c *Call) outerPassage() Passage {
	here := c.In.Package.PosOf(c.Instr.Pos())
	switch runner := c.PassedTo(); {
	case runner == nil:
		return c.In.followError(c).passage(c)
	case errorIndex(runner.Signature()) >= 0 && (c.runsClosure() || runner.Runner() != 0):
		return c.In.followError(runner).passage(runner)
	case c.runsClosure():
		return Passage{Fate: leaves, End: here} // a group or a pool, whose error comes back some other way
	}
	return Passage{Fate: Handed, End: here}
}

// isRetried reports whether the call that a function is passed to runs it again after the error.
func (c *Call) isRetried(p Passage) bool {
	switch c.PassedTo().Runner() {
	case kube.RetriesConflicts, kube.RetriesChosen:
		return p.Fate != 0
	case kube.Polls:
		return !kube.EndsOnError(c.PassedTo().Callee) || !p.Fate.Has(Returned|Flattened) && (c.Body == nil || c.Body.mayAskForMore(p))
	}
	return false
}

// mayAskForMore reports whether the condition of a poll can answer "not yet" after an error that it does not return.
func (f *Func) mayAskForMore(p Passage) bool {
	return slices.ContainsFunc(slices.Collect(f.Returns()), func(ret *ir.Return) bool {
		at := f.Package.PosOf(ret.Pos())
		isEarlier := at.File == p.End.File && at.Line < p.End.Line && p.End.Line <= f.Package.PosOf(f.Syntax().End()).Line
		return !isEarlier && f.truth(storedResult(ret.Results[0]), beliefs{}) != NonZero
	})
}

// IsRepeatedUntilSuccess reports whether c is in a loop that its success ends and its failure does not.
func (c *Call) IsRepeatedUntilSuccess() bool {
	index := errorIndex(c.Signature())
	if index < 0 || !InCycle(c.Instr.Block()) {
		return false
	}
	loop := c.Instr.Block().SCC
	return slices.ContainsFunc(loop.Blocks, func(block *ir.BasicBlock) bool {
		test, ok := block.Control().(*ir.If)
		if !ok {
			return false
		}
		tested, _ := nilTest(test.Cond)
		succeeded, failed := branchesOf(test)
		return slices.Contains(c.In.Refs(tested), rootRef(c.Instr, index)) && failed.SCC == loop && succeeded.SCC != loop
	})
}

// MayAskForRequeueAfter reports whether f is a reconciler that can ask for another run, with no error, after c.
func (f *Func) MayAskForRequeueAfter(c *Call) (*ir.Return, bool) {
	for ret := range f.Returns() {
		if len(ret.Results) == 2 && asksForRequeue(storedResult(ret.Results[0])) && IsNil(storedResult(ret.Results[1])) && Reaches(c.Instr, ret) {
			return ret, true
		}
	}
	return nil, false
}
