package engine

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// summariseRunner says how f runs its last parameter. Only a wrapper that hands it straight to a plain conflict
// retry is one itself: any other may read between the attempts, or find conflicts in errors of any form.
func summariseRunner(f *program.Func) kube.Runner {
	params := f.IR.Params
	if f.Parent != nil || len(params) == 0 || !program.IsFunction(params[len(params)-1]) {
		return 0
	}
	work := memory.RootOf(params[len(params)-1], 0)
	isWork := func(v ir.Value) bool { return program.IsFunction(v) && slices.Contains(memory.Locations(f, v), work) }
	runsWork := func(c *program.Call) bool { return !c.Instr.Common().IsInvoke() && isWork(c.Instr.Common().Value) }
	for _, c := range f.Calls() {
		// Work that cannot say how it went is run on a schedule.
		again := kube.Polls
		if c.Runner() == kube.Repeats || params[len(params)-1].Type().Underlying().(*types.Signature).Results().Len() == 0 && c.Runner() == 0 {
			again = kube.Repeats
		}
		switch runner := c.Runner(); {
		case runsWork(c) && paths.InCycle(c.Instr.Block()) && takesNoItem(c.Signature()):
			return again
		case runner == 0 || runner == kube.RunsOnce:
		case slices.ContainsFunc(c.Operands(), isWork):
			if isWork(c.Args[len(c.Args)-1]) && isPlainConflictRetry(c) {
				return kube.RetriesConflicts
			}
			return again
		case slices.ContainsFunc(c.Passed(), func(body *program.Call) bool {
			return body.RunsClosure() && slices.ContainsFunc(body.Body.Calls(), runsWork)
		}):
			return again
		}
	}
	return 0
}

// takesNoItem tells the function that a loop tries again from one that it calls for each entry of a list.
func takesNoItem(sig *types.Signature) bool {
	return sig.Params().Len() == 0 || sig.Params().Len() == 1 && kube.IsContext(sig.Params().At(0).Type())
}

func isPlainConflictRetry(c *program.Call) bool {
	return c.Runner() == kube.RetriesConflicts ||
		c.Runner() == kube.RetriesChosen && kube.ErrorUseOf(c.In.Resolve(program.Unwrap(c.Args[1])).Name) == kube.TestsConflict
}
