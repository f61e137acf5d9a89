package lostwrite

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// checkWiped reports a request whose answer takes the place of changes that a later write is meant to send.
func (c checker) checkWiped(request *object.Event, pending []*object.Event) bool {
	var losses []loss
	isWiped := false
	for _, change := range c.leftBy(request, pending) {
		sends := func(e *object.Event) bool { return c.sends(e, change) }
		setAgain := func(e *object.Event) bool { return c.setsAgain(e, change) || e.Patch.Helper || e.Releases() }
		if request.Kind == object.Read && !c.isOnStoredObject(change) {
			continue // code often fills an object, looks for it, and creates it if it is missing
		}
		var writes []*object.Event
		if request.Kind == object.Read {
			// A read is meant to refresh, so only a write nearby that has nothing else to send shows a mistake.
			writes = object.After(c.f, request, func(e *object.Event) bool { return sends(e) && e.Depth+request.Depth <= 1 },
				func(e *object.Event) bool {
					return e.Kind == object.Write || e.Alters("") && (e.Field == "" || e.Field.In(kube.Status) == change.Field.In(kube.Status)) && !c.assignsItself(e)
				})
		} else if request.Refills() {
			writes = object.After(c.f, request, sends, setAgain)
		} else if call := c.f.CallOf(request.Instr); request.Direct() && request.Result == object.ResultKept {
			// A typed client leaves its argument alone, but code that goes on with the result is in the same spot.
			sends = func(e *object.Event) bool { return isPlainWrite(e) && c.carries(e, change) }
			writes = object.NextAfter(c.f, call, memory.ResultOf(call), sends, setAgain)
		}
		// A helper that does all three has been checked by itself.
		writes = slices.DeleteFunc(writes, func(w *object.Event) bool { return w.Instr == request.Instr && change.Instr == request.Instr })
		if len(writes) > 0 {
			isWiped = true
			if l := (loss{change: change, request: request, write: writes[0]}); !isForMemory(change) && !c.mayNotHappen(l) {
				losses = append(losses, l)
			}
		}
	}
	if losses != nil {
		c.reportWiped(request, losses)
	}
	return isWiped
}

// isOnStoredObject reports whether a change is made to an object that the server has. Outside the status, which only
// such an object can take, that needs a Get in sight: a parameter may just as well be the desired state.
func (c checker) isOnStoredObject(change *object.Event) bool {
	if change.Field.In(kube.Status) {
		return memory.MayHaveVersion(c.f, c.object, change.Instr)
	}
	versions := memory.Versions(c.f, []memory.Location{c.object}, change.Instr)
	return len(versions) > 0 && !slices.ContainsFunc(versions, func(s memory.Provenance) bool { return !s.Is(kube.Get) }) && !c.mayBeReadLater(change)
}

func (c checker) reportWiped(request *object.Event, losses []loss) {
	named, level, condition := c.worst(losses)
	var trace object.Evidence
	trace.AddEvent(named.change, named.change.Field.String()+" is set here")
	trace.AddEvent(request, "this call does not store it, and its answer takes the object's place")
	trace.AddEvent(named.write, "this write sends the old value")
	engine.Report(c.pass, c.f, request.Site, finding.Finding{Fix: c.fix(request, losses), Level: level, Trace: trace},
		"the answer to this call overwrites %s of %s, set at %s, so the write at %s goes without it; %swrite it first, or set it again afterwards",
		named.change.Field, c.f.CallOf(request.Site).ObjectName(), named.change, named.write, condition)
}

// mayNotHappen reports whether the path that shows a loss may be one that cannot run, or on which nothing has changed.
func (c checker) mayNotHappen(l loss) bool {
	// The helper that makes the change may also give a verdict on which its caller stops short of the request.
	helper := c.f.CallOf(l.change.Instr)
	return l.change.Depth > 0 && l.change.Instr != l.request.Instr && helper != nil && mayTurnAwayFrom(helper, l.request.Instr) ||
		c.mayStopAfter(l.request, l.write) || c.mayBeStored(l.change, l.request) || c.mayBeRestored(l.change, l.request, l.write)
}

// isForMemory reports whether a change has nothing to tell the server, or blanks the status for the code that follows.
func isForMemory(change *object.Event) bool {
	return change.SaysNothingNew() || change.Empties && change.Field == memory.FieldPath(kube.Status)
}

// mayBeStored reports whether some path stores a change before the request. Mostly the
// others cannot run, or skip the write because nothing has changed.
func (c checker) mayBeStored(change, request *object.Event) bool {
	writes := object.After(c.f, change, func(e *object.Event) bool { return e != request && c.carries(e, change) }, request.Is)
	return slices.ContainsFunc(writes, func(w *object.Event) bool {
		return w.Instr == change.Instr || object.After(c.f, w, request.Is, object.Never) != nil
	})
}

// mayBeRestored reports whether some path from the request to the write takes the field from a saved copy, or repeats the change.
// Code that reads again knows that it must set the field again, so there any change will do.
func (c checker) mayBeRestored(change, request, write *object.Event) bool {
	return object.After(c.f, request, func(e *object.Event) bool {
		if !c.setsAgain(e, change) {
			return false
		}
		if request.Kind == object.Read || storesTheSame(e, change) || memory.RepeatsGuard(c.f, change.Instr, e.Instr) {
			return true
		}
		// A loop mostly puts back a saved list or map, entry by entry.
		return e.Field == change.Field && c.restores(e) || paths.InCycle(e.Instr.Block()) && !paths.InCycle(request.Instr.Block())
	}, write.Is) != nil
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
	return c.restores(change) && object.Any(c.f, c.object, func(e *object.Event) bool {
		return c.carries(e, change) && change.MayFollow(e.Instr)
	})
}

func storesTheSame(a, b *object.Event) bool {
	first, ok := a.Site.(*ir.Store)
	second, alsoOK := b.Site.(*ir.Store)
	return ok && alsoOK && first != second && first.Val == second.Val
}
