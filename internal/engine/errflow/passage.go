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
	Uses     Uses
	End      finding.SourcePos // the last thing that happened to it: where it is returned, tested, logged or dropped
	Fatal    bool              // it ends in a panic or an exit
	Terminal bool              // it is only ever returned as an error that a reconciler is not run again for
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
		p.Terminal = outer.Terminal || p.Terminal && !outer.Uses.Has(CauseLost)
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
	runner := c.PassedTo()
	if runner == nil {
		return followError(c.In, c).passage(c)
	}
	if inside, ok := passageInHelper(runner, c.PassedAs()); ok {
		return Carry(runner, inside)
	}
	switch wait := waitFor(runner); {
	case wait != nil:
		return followError(c.In, wait).passage(wait)
	case program.ErrorIndex(runner.Signature()) >= 0 && (c.RunsClosure() || runner.Runner() != 0):
		return followError(c.In, runner).passage(runner)
	case c.RunsClosure():
		return Passage{Uses: leaves, End: here} // a group or a pool, whose error comes back some other way
	}
	return Passage{Uses: Escaped, End: here}
}

// passageInHelper returns what a first-party helper does with the error of the function in its j'th argument, if it is no retry.
func passageInHelper(c *program.Call, j int) (Passage, bool) {
	if c.Summary != nil && c.Runner() == 0 {
		for _, known := range handlingIn(c.Summary).Callbacks {
			if known.Param == j {
				return known.Passage, true
			}
		}
	}
	return Passage{}, false
}

// A CallbackError is what a function does with the error of one of its parameters.
type CallbackError struct {
	Param int
	Passage
}

// summariseCallbacks leaves out a callback that runs in a closure, in a helper's helper or in several places.
func summariseCallbacks(f *program.Func) (all []CallbackError) {
	runs := memory.CallbackRuns(f)
	for _, run := range runs {
		c := run.Call
		if c.In != f || program.ErrorIndex(c.Signature()) < 0 || slices.ContainsFunc(runs, func(other memory.CallbackRun) bool { return other.Param == run.Param && other != run }) {
			continue
		}
		if run.Arg < 0 && !IsRepeatedUntilSuccess(c) {
			all = append(all, CallbackError{run.Param, PassageOf(c)})
		}
	}
	return all
}

// waitFor returns the call that gives the error of the group which c adds a function to, if the same function makes it.
func waitFor(c *program.Call) *program.Call {
	if !kube.JoinsGroup(c.Callee) {
		return nil
	}
	for _, wait := range c.In.Calls() {
		if kube.WaitsForGroup(wait.Callee) && paths.Reaches(c.Instr, wait.Instr) && slices.Equal(memory.Locations(c.In, wait.Args[0]), memory.Locations(c.In, c.Args[0])) {
			return wait
		}
	}
	return nil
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
// The return that does so may be in a helper whose results f returns.
func MayAskForRequeueAfter(f *program.Func, c *program.Call) (*ir.Return, bool) {
	var helpers program.Set[*program.Func]
	asks := func(in *program.Func, ret *ir.Return) bool {
		if len(ret.Results) != 2 || !asksForRequeue(storedResult(ret.Results[0])) {
			return false
		}
		if helper := callBehind(in, ret); helper != nil && helper != c && helper.Body != nil {
			helpers.Add(helper.Body)
		}
		return program.IsNil(storedResult(ret.Results[1]))
	}
	for ret := range f.Returns() {
		if paths.Reaches(c.Instr, ret) && asks(f, ret) {
			return ret, true
		}
	}
	for i := 0; i < len(helpers.List); i++ {
		for ret := range helpers.List[i].Returns() {
			if asks(helpers.List[i], ret) {
				return ret, true
			}
		}
	}
	return nil, false
}

// callBehind returns the call whose two results a return hands on as they are, or nil. One that must have failed is none.
func callBehind(f *program.Func, ret *ir.Return) *program.Call {
	result, _ := storedResult(ret.Results[0]).(*ir.Extract)
	err, _ := storedResult(ret.Results[1]).(*ir.Extract)
	if result == nil || err == nil || result.Tuple != err.Tuple {
		return nil
	}
	if call, ok := result.Tuple.(*ir.Call); ok && !isOnlyAfterFailure(ret, err) {
		return f.CallOf(call)
	}
	return nil
}

// isOnlyAfterFailure reports whether a return is in the branch that a test of err takes when it is not nil.
func isOnlyAfterFailure(ret *ir.Return, err ir.Value) bool {
	preds := ret.Block().Preds
	if len(preds) != 1 {
		return false
	}
	test, ok := preds[0].Control().(*ir.If)
	if !ok {
		return false
	}
	tested, _ := paths.NilTest(test.Cond)
	_, failed := branchesOf(test)
	return tested == err && failed == ret.Block()
}
