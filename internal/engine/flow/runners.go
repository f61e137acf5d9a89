package flow

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Runner says how the callee runs the function that it is given. It may be a project's own wrapper of a retry.
func (c *Call) Runner() kube.Runner {
	if c.summary != nil {
		return c.summary.behaviour().Runs
	}
	return kube.RunnerOf(c.Callee)
}

// PassedTo returns the call that is given the function, if c stands for a run of such a function, or else nil.
func (c *Call) PassedTo() *Call { return c.runner }

// AsRunnable reports whether the function of c is passed as something that a manager runs once.
func (c *Call) AsRunnable() bool { return c.once }

// RunsWhatItIsGiven reports whether c runs its function arguments as a part of the caller's work, and does not keep them for later.
func (c *Call) RunsWhatItIsGiven() bool {
	return c.Runner() != 0 || kube.RunsForCaller(c.Callee) || c.API.Verb == kube.CreateOrUpdate || c.callee() != nil && c.callee().behaviour().CallsBack
}

// summariseRunner says how f runs its last parameter. Only a wrapper that hands it straight to a plain conflict
// retry is one itself: any other may read between the attempts, or find conflicts in errors of any form.
func (f *Func) summariseRunner() kube.Runner {
	params := f.IR.Params
	if f.Parent != nil || len(params) == 0 || !isFunction(params[len(params)-1]) {
		return 0
	}
	work := rootRef(params[len(params)-1], 0)
	isWork := func(v ir.Value) bool { return isFunction(v) && slices.Contains(f.Refs(v), work) }
	runsWork := func(c *Call) bool { return !c.Instr.Common().IsInvoke() && isWork(c.Instr.Common().Value) }
	for _, c := range f.Calls() {
		// Work that cannot say how it went is run on a schedule.
		again := kube.Polls
		if c.Runner() == kube.Repeats || params[len(params)-1].Type().Underlying().(*types.Signature).Results().Len() == 0 && c.Runner() == 0 {
			again = kube.Repeats
		}
		switch runner := c.Runner(); {
		case runsWork(c) && InCycle(c.Instr.Block()) && takesNoItem(c.Signature()):
			return again
		case runner == 0 || runner == kube.RunsOnce:
		case slices.ContainsFunc(c.Operands(), isWork):
			if isWork(c.Args[len(c.Args)-1]) && c.isPlainConflictRetry() {
				return kube.RetriesConflicts
			}
			return again
		case slices.ContainsFunc(c.Passed(), func(body *Call) bool { return body.runsClosure() && slices.ContainsFunc(body.Body.Calls(), runsWork) }):
			return again
		}
	}
	return 0
}

// takesNoItem tells the function that a loop tries again from one that it calls for each entry of a list.
func takesNoItem(sig *types.Signature) bool {
	return sig.Params().Len() == 0 || sig.Params().Len() == 1 && kube.IsContext(sig.Params().At(0).Type())
}

func (c *Call) isPlainConflictRetry() bool {
	return c.Runner() == kube.RetriesConflicts ||
		c.Runner() == kube.RetriesChosen && kube.ErrorUseOf(c.In.callable(Unwrap(c.Args[1])).name) == kube.TestsConflict
}
