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
		return c.summary.Runs
	}
	return kube.RunnerOf(c.Callee)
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
		switch runner := c.Runner(); {
		case runsWork(c) && InCycle(c.Instr.Block()) && takesNoItem(c.Signature()):
			return kube.Polls
		case runner == 0 || runner == kube.RunsOnce:
		case slices.ContainsFunc(c.Operands(), isWork):
			if isWork(c.Args[len(c.Args)-1]) && c.isPlainConflictRetry() {
				return kube.RetriesConflicts
			}
			return kube.Polls
		case slices.ContainsFunc(c.Passed(), func(body *Call) bool { return body.runsClosure() && slices.ContainsFunc(body.Body.Calls(), runsWork) }):
			return kube.Polls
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
