package lostwrite

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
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
			!sendsNothing && write.API.Status && (!change.Field.In(kube.Metadata) || c.isLookedUpLater(change) || c.isLentMap(change)) ||
			slices.ContainsFunc(object.Events(c.f, c.object), func(e *object.Event) bool {
				return (c.carries(e, change) || mirrors(e, change)) && e.MayFollow(change.Instr)
			})
	})
	trace, hasStatus := c.kinds.hasStatus(c.object.Type())
	if len(left) == 0 || !sendsNothing && !c.isPrivate() || !hasStatus && !write.API.Status || !c.seesAllChanges(write) {
		return
	}
	var losses []loss
	for _, change := range left {
		losses = append(losses, loss{change: change, request: write, besideOthers: !sendsNothing})
	}
	named := c.worst(losses)
	level, condition := c.grade(named)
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
	c.add(finding.Finding{Defect: left[0].Site.Pos(), Level: level, Trace: trace, Fix: rewrite.None("a second write needs its own error handling, and perhaps another RBAC rule")}, at, "the server ignores %s of %s, set at %s, in a write to %s; %s%s",
		change.Field, c.f.CallOf(at).ObjectName(), c.f.Where(change.Pos, at), writer, condition, advice)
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
	events := object.Events(c.f, c.object)
	if copies := object.Select(c.f, c.object, func(e *object.Event) bool { return e.MakesBaseOf(write) }); len(copies) > 0 {
		return object.Next(c.f, copies, func(e *object.Event) bool { return e.Kind == object.Escape }, func(e *object.Event) bool { return e == write }) == nil
	}
	if write.API.Verb == kube.Patch && write.Patch.Type == 0 || slices.ContainsFunc(events, func(e *object.Event) bool { return e.Kind == object.Escape }) {
		return false
	}
	versions := memory.Versions(c.f, []memory.Location{c.object}, write.Instr)
	return c.isPrivate() && len(versions) > 0 &&
		!slices.ContainsFunc(versions, func(s memory.Provenance) bool { return s.Read == nil && write.API.Verb != kube.Patch })
}
