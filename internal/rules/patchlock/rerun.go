package patchlock

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// maxCallerDepth is how far up a chain of callers the search goes. Past it a fix is withheld, and no finding changes.
const maxCallerDepth = 4

// A stage is a call that the error of a write passes on its way to a reconciler or a retry.
type stage struct {
	Call *program.Call
	// Reads holds the calls in its function that the write's version comes from. Given is set if that may come from a parameter.
	Reads []*program.Call
	Given bool
}

// isRerun reports whether the versions that c writes come straight from a read, and its error makes a reconciler or a
// retry repeat that read. That must hold at every call, and all must be in sight. It adds the way of the error to legs.
func isRerun(f *program.Func, c *program.Call, versions []memory.Provenance, depth int, legs *[]stage) bool {
	var given []memory.SummaryLocation
	var reads []*program.Call
	for _, s := range versions {
		if slot, ok := memory.AsParameter(f, s.Location); ok && s.Read == nil {
			given = append(given, slot)
		} else if reads = append(reads, s.Via); !s.Is(kube.Get) || !f.Contains(s.Via.Instr) {
			return false
		}
	}
	*legs = append(*legs, stage{c, reads, given != nil})
	fate := errflow.UsesOf(f, c)
	if depth == 0 || !fate.Has(errflow.Returned|errflow.CauseLost|errflow.Requeued) {
		return false
	}
	if f.Parent != nil {
		return given == nil && isRetryBody(f) && fate.Has(errflow.Returned)
	}
	callers := f.Callers()
	if obj := f.Object(); obj != nil && kube.IsReconcile(obj) && obj.Name() == "Reconcile" && len(callers) == 0 {
		return true // a framework that calls a reconciler with the object has just read it
	}
	return len(callers) > 0 && len(callers) == len(f.Uses()) && len(f.Exports()) == 0 && !slices.ContainsFunc(callers, func(caller *program.Call) bool {
		var outer []memory.Provenance
		for _, slot := range given {
			outer = append(outer, memory.ProvenanceOf(caller.In, memory.Locate(caller, slot), caller.Instr)...)
		}
		return given != nil && outer == nil || !isRerun(caller.In, caller, outer, depth-1, legs)
	})
}

// runsOnlyInRetries reports whether f is the body of a conflict retry, or its package calls it only from such bodies.
func runsOnlyInRetries(f *program.Func) bool {
	callers := f.Callers()
	return isRetryBody(f) || callers != nil && !slices.ContainsFunc(callers, func(c *program.Call) bool { return !isRetryBody(c.In) })
}

func isRetryBody(f *program.Func) bool {
	runner := f.CallOf(f.Site.At)
	return runner != nil && runner.Runner() == kube.RetriesConflicts
}
