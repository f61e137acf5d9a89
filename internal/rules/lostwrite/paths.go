package lostwrite

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// mayNotHappen reports whether the path that shows a loss may be one that cannot run, or on which nothing has changed.
func (c checker) mayNotHappen(l loss) bool {
	return c.mayEndTheRun(l.change, l.request) || c.mayBeStored(l.change, l.request) || c.mayBeRestored(l.change, l.request, l.write)
}

// mayEndTheRun reports whether the helper that makes a change also gives a verdict on which its caller stops short of the request.
func (c checker) mayEndTheRun(change, request *flow.Event) bool {
	call := c.f.CallOf(change.Instr)
	return change.Depth > 0 && change.Instr != request.Instr && call != nil && call.MayTurnAwayFrom(request.Instr)
}

// isForMemory reports whether a change has nothing to tell the server, or blanks the status for the code that follows.
func isForMemory(change *flow.Event) bool {
	return change.SaysNothingNew() || change.Empties && change.Field == flow.FieldPath(kube.Status)
}

// mayBeStored reports whether some path stores a change before the request. Mostly the
// others cannot run, or skip the write because nothing has changed.
func (c checker) mayBeStored(change, request *flow.Event) bool {
	writes := c.f.Next([]*flow.Event{change}, func(e *flow.Event) bool { return e != request && c.carries(e, change) },
		func(e *flow.Event) bool { return e == request })
	return slices.ContainsFunc(writes, func(w *flow.Event) bool {
		return w.Instr == change.Instr || c.f.Next([]*flow.Event{w}, func(e *flow.Event) bool { return e == request }, func(*flow.Event) bool { return false }) != nil
	})
}

// mayBeRestored reports whether some path from the request to the write takes the field from a saved copy, or repeats the change.
// Code that reads again knows that it must set the field again, so there any change will do.
func (c checker) mayBeRestored(change, request, write *flow.Event) bool {
	return c.f.Next([]*flow.Event{request}, func(e *flow.Event) bool {
		if !c.setsAgain(e, change) {
			return false
		}
		if request.Kind == flow.Read || storesTheSame(e, change) || c.f.RepeatsGuard(change.Instr, e.Instr) {
			return true
		}
		// A loop mostly puts back a saved list or map, entry by entry.
		return e.Field == change.Field && c.restores(e) || flow.InCycle(e.Instr.Block()) && !flow.InCycle(request.Instr.Block())
	}, func(e *flow.Event) bool { return e == write }) != nil
}

// restores reports whether an event stores a saved copy of a part of the object.
func (c checker) restores(e *flow.Event) bool {
	store, isStore := e.Instr.(*ir.Store)
	return isStore && slices.ContainsFunc(c.f.Sources(c.f.Refs(store.Val), store), func(s flow.Source) bool {
		return s.Sharing != flow.Same && s.Ref.Root == c.object.Root
	})
}

// undoesAnAnswer reports whether a change only puts back what the function has already sent with the right writer.
func (c checker) undoesAnAnswer(change *flow.Event) bool {
	return c.restores(change) && slices.ContainsFunc(c.f.Events(c.object), func(e *flow.Event) bool {
		return c.carries(e, change) && change.MayFollow(e.Instr)
	})
}

func storesTheSame(a, b *flow.Event) bool {
	first, ok := a.Site.(*ir.Store)
	second, alsoOK := b.Site.(*ir.Store)
	return ok && alsoOK && first != second && first.Val == second.Val
}
