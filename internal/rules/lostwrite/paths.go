package lostwrite

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// mayNotHappen reports whether the path that shows a loss may be one that cannot run, or on which nothing has changed.
func (c checker) mayNotHappen(l loss) bool {
	return c.mayEndTheRun(l.change, l.request) || c.mayBeStored(l.change, l.request) || c.mayBeRestored(l.change, l.request, l.write)
}

// mayEndTheRun reports whether the helper that makes a change also gives a verdict on which its caller stops short of the request.
func (c checker) mayEndTheRun(change, request *object.Event) bool {
	call := c.f.CallOf(change.Instr)
	return change.Depth > 0 && change.Instr != request.Instr && call != nil && mayTurnAwayFrom(call, request.Instr)
}

// isForMemory reports whether a change has nothing to tell the server, or blanks the status for the code that follows.
func isForMemory(change *object.Event) bool {
	return change.SaysNothingNew() || change.Empties && change.Field == memory.FieldPath(kube.Status)
}

// mayBeStored reports whether some path stores a change before the request. Mostly the
// others cannot run, or skip the write because nothing has changed.
func (c checker) mayBeStored(change, request *object.Event) bool {
	writes := object.Next(c.f, []*object.Event{change}, func(e *object.Event) bool { return e != request && c.carries(e, change) },
		func(e *object.Event) bool { return e == request })
	return slices.ContainsFunc(writes, func(w *object.Event) bool {
		return w.Instr == change.Instr || object.Next(c.f, []*object.Event{w}, func(e *object.Event) bool { return e == request }, func(*object.Event) bool { return false }) != nil
	})
}

// mayBeRestored reports whether some path from the request to the write takes the field from a saved copy, or repeats the change.
// Code that reads again knows that it must set the field again, so there any change will do.
func (c checker) mayBeRestored(change, request, write *object.Event) bool {
	return object.Next(c.f, []*object.Event{request}, func(e *object.Event) bool {
		if !c.setsAgain(e, change) {
			return false
		}
		if request.Kind == object.Read || storesTheSame(e, change) || memory.RepeatsGuard(c.f, change.Instr, e.Instr) {
			return true
		}
		// A loop mostly puts back a saved list or map, entry by entry.
		return e.Field == change.Field && c.restores(e) || paths.InCycle(e.Instr.Block()) && !paths.InCycle(request.Instr.Block())
	}, func(e *object.Event) bool { return e == write }) != nil
}

// restores reports whether an event stores a saved copy of a part of the object.
func (c checker) restores(e *object.Event) bool {
	store, isStore := e.Instr.(*ir.Store)
	return isStore && slices.ContainsFunc(memory.ProvenanceOf(c.f, memory.Locations(c.f, store.Val), store), func(s memory.Provenance) bool {
		return s.Sharing != memory.Same && s.Location.Root == c.object.Root
	})
}

// undoesAnAnswer reports whether a change only puts back what the function has already sent with the right writer.
func (c checker) undoesAnAnswer(change *object.Event) bool {
	return c.restores(change) && slices.ContainsFunc(object.Events(c.f, c.object), func(e *object.Event) bool {
		return c.carries(e, change) && change.MayFollow(e.Instr)
	})
}

func storesTheSame(a, b *object.Event) bool {
	first, ok := a.Site.(*ir.Store)
	second, alsoOK := b.Site.(*ir.Store)
	return ok && alsoOK && first != second && first.Val == second.Val
}
