package lostwrite

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// maxDepth is the helper calls that may lie between a change, its wiping and its write. Further
// apart, they mostly meet only on a rare path, after which the next reconcile makes the change again.
const maxDepth = 3

// isPlainlyLost reports whether nothing speaks against a loss that some path shows. Only such a loss is reported by default.
func (c checker) isPlainlyLost(change, request, write *flow.Event) bool {
	// A helper's own write, as of a finalizer, is mostly a rare one, and it sets off a reconcile that makes the caller's change again.
	isNear := change.Depth+request.Depth+write.Depth <= maxDepth && (request.Depth == 0 || change.Instr == request.Instr)
	return isNear && !isForMemory(change) && !c.mayEndTheRun(change, request) &&
		!c.mayBeStored(change, request) && !c.mayBeRestored(change, request, write)
}

// mayEndTheRun reports whether the helper that makes a change also gives a verdict on which its caller stops short of the request.
func (c checker) mayEndTheRun(change, request *flow.Event) bool {
	call := c.f.CallOf(change.Instr)
	return change.Depth > 0 && change.Instr != request.Instr && call != nil && call.MayTurnAwayFrom(request.Instr)
}

// isOnlyDelayed reports whether the request is a side step that only stores the status, labels or annotations. That sets off
// another reconcile, which finds them in place, makes the change again and gets straight to the write.
func (c checker) isOnlyDelayed(change, request, write *flow.Event, pending []*flow.Event) bool {
	stored := c.storedBy(request, pending)
	return len(stored) > 0 && !slices.ContainsFunc(stored, func(e *flow.Event) bool { return !e.Field.In(kube.Status, kube.Labels, kube.Annotations) }) &&
		c.f.Next([]*flow.Event{change}, func(e *flow.Event) bool { return e == write }, func(e *flow.Event) bool { return e == request }) != nil
}

// isForMemory reports whether a change fills in a default, sorts a list or blanks the status for the code that follows, which the next run does again.
func isForMemory(change *flow.Event) bool {
	return change.Tidies && (change.Empties || isPlaceholder(change) || !change.Field.In(kube.Status)) || change.Empties && change.Field == flow.FieldPath(kube.Status)
}

// isPlaceholder reports whether a change stores a pointer to a new, empty struct.
func isPlaceholder(change *flow.Event) bool {
	store, ok := change.Site.(*ir.Store)
	if !ok {
		return false
	}
	made, ok := store.Val.(*ir.Alloc)
	return ok && len(*made.Referrers()) == 1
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
		if e.Alters(change.Field) && (request.Kind == flow.Read || storesTheSame(e, change)) {
			return true
		}
		// A loop mostly puts back a saved list or map, entry by entry.
		return e.Field == change.Field && c.restores(e) || e.Alters(change.Field) && flow.InCycle(e.Instr.Block()) && !flow.InCycle(request.Instr.Block())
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
