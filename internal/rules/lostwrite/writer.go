package lostwrite

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkWrongWriter reports a write that drops changes which no other write sends.
func (c checker) checkWrongWriter(write *object.Event, changes []*object.Event) {
	left := c.leftBy(write, changes)
	sendsNothing := len(left) == len(changes)
	left = slices.DeleteFunc(left, func(change *object.Event) bool {
		// A helper that copies a base, changes and patches has been checked by itself.
		return change.Instr == write.Instr && write.API.Verb == kube.Patch || isForMemory(change) || c.undoesAnAnswer(change) ||
			// Spec, and sometimes a label, is filled with a default that is only meant for the code that follows.
			!sendsNothing && write.API.Status && c.mayBeADefault(change) ||
			object.Any(c.f, c.object, func(e *object.Event) bool {
				return (c.carries(e, change) || mirrors(e, change)) && e.MayFollow(change.Instr)
			})
	})
	if len(left) > 0 && (sendsNothing || c.isPrivate()) && c.seesAllChanges(write) {
		c.reportIgnored(write, left, !sendsNothing)
	}
}

// checkCallback reports a status that the callback of CreateOrUpdate sets. Unlike CreateOrPatch, it writes only the main resource.
func (c checker) checkCallback(upsert *object.Event) {
	isBeside := func(e *object.Event) bool { return e != upsert && e.Alters("") && !e.Field.In(kube.Status) }
	left := slices.DeleteFunc(slices.Clone(object.At(c.f, upsert.Instr)), func(e *object.Event) bool {
		return e.Object != c.object || !c.isEdit(e) || !e.Field.In(kube.Status) || isForMemory(e)
	})
	if len(left) > 0 && kube.CreateDropsStatus(c.object.Type()) && !c.writesStatusAfter(upsert) {
		c.reportIgnored(upsert, left, !c.isPrivate() || object.Beside(c.f, upsert, isBeside))
	}
}

func (c checker) reportIgnored(write *object.Event, left []*object.Event, besideOthers bool) {
	trace, hasStatus := c.kinds.hasStatus(c.object.Type())
	if !hasStatus && !write.API.Status {
		return
	}
	var losses []loss
	for _, change := range left {
		losses = append(losses, loss{change: change, request: write, besideOthers: besideOthers})
	}
	named, level, condition := c.worst(losses)
	change, at := named.change, write.Here()
	if change.Instr == write.Instr {
		at = write.Site
	}
	writer, advice := "the main resource", "send it through the status writer"
	if write.API.Status {
		writer, advice, trace = "the status subresource", "send it with Update or Patch", nil
	}
	trace.AddEvent(change, change.Field.String()+" is set here")
	trace.AddEvent(write, "this writes "+writer+", and no later write sends the change")
	// One change that several writes drop is one defect.
	engine.Report(c.pass, c.f, at, finding.Finding{
		Defect: left[0].Site.Pos(), Level: level, Trace: trace, Fix: rewrite.None("a second write needs its own error handling, and perhaps another RBAC rule"),
	}, "the server ignores %s of %s, set at %s, in a write to %s; %s%s", change.Field, c.f.CallOf(at).ObjectName(), change.Pos, writer, condition, advice)
}

// mayBeADefault reports whether a change beside one of the status may be meant only for the code that follows.
func (c checker) mayBeADefault(change *object.Event) bool {
	if change.Field.In(kube.Metadata) {
		return c.isLookedUpLater(change) || c.isLentMap(change)
	}
	return change.Normalizes || change.Empties || c.mayBeReadLater(change)
}

// mayBeReadLater reports whether code after a change, other than a client, may look at its field.
func (c checker) mayBeReadLater(change *object.Event) bool {
	return change.Depth > 1 || mayRead(c.f, c.object.Plus(change.Field), change.Instr, true)
}

// mayRead reports whether f may look at a place after an instruction, or anywhere if that is nil. It can look into the helpers that f calls.
func mayRead(f *program.Func, place memory.Location, after ir.Instruction, intoHelpers bool) bool {
	return len(f.IR.AnonFuncs) > 0 || slices.ContainsFunc(memory.Looks(f, place), func(look memory.Look) bool {
		switch c := look.Call; {
		case after != nil && !paths.Reaches(after, look.Instr):
			return false
		case c == nil:
			return true
		case look.Arg >= 0 && intoHelpers && c.Body != nil && place.Within(look.Location):
			return mayRead(c.Body, memory.RootOf(c.Body.IR.Params[look.Arg], 0).Plus(place.Path[len(look.Location.Path):]), nil, false)
		default:
			return look.Arg >= 0 && c.API.Verb == 0 && c.Effect.Looks == "" && c.Effect.Field == ""
		}
	})
}

// isLookedUpLater reports whether the function of a change to a map goes on to read from that map.
func (c checker) isLookedUpLater(change *object.Event) bool {
	update, ok := change.Site.(*ir.MapUpdate)
	if !ok {
		return false
	}
	f := c.f.Owner(update)
	for instr := range f.Instructions() {
		if lookup, ok := instr.(*ir.MapLookup); ok && paths.Reaches(update, lookup) && slices.Equal(memory.Locations(f, lookup.X), memory.Locations(f, update.Map)) {
			return true
		}
	}
	return false
}

// isLentMap reports whether a helper makes a change to a map that it gets without the object, as it
// does to fill in the labels of a child.
func (c checker) isLentMap(change *object.Event) bool {
	call := c.f.CallOf(change.Site)
	return call != nil && call.Target != nil && !slices.ContainsFunc(call.Operands(), func(v ir.Value) bool {
		return kube.IsObjectLike(v.Type()) || kube.IsMetadata(v.Type())
	}) && slices.ContainsFunc(call.Operands(), func(v ir.Value) bool {
		_, isMap := v.Type().Underlying().(*types.Map)
		return isMap
	})
}

// isPrivate reports whether no caller can send the object later.
func (c checker) isPrivate() bool {
	return c.object.IsLocal() && c.f.Contains(c.object.Root.Node) && !memory.HandsBack(c.f, c.object) && !object.Escapes(c.f, c.object)
}

// seesAllChanges reports whether everything that a write sends is changed in sight: since a base was copied, or since the object was read.
func (c checker) seesAllChanges(write *object.Event) bool {
	if copies := object.Copies(c.f, c.object, write.Other...); len(copies) > 0 {
		return object.Next(c.f, copies, func(e *object.Event) bool { return e.Kind == object.Escape }, write.Is) == nil
	}
	if write.API.Verb == kube.Patch && write.Patch.Type == 0 || object.Any(c.f, c.object, func(e *object.Event) bool { return e.Kind == object.Escape }) {
		return false
	}
	versions := memory.Versions(c.f, []memory.Location{c.object}, write.Instr)
	return c.isPrivate() && len(versions) > 0 &&
		!slices.ContainsFunc(versions, func(s memory.Provenance) bool { return s.Read == nil && write.API.Verb != kube.Patch })
}
