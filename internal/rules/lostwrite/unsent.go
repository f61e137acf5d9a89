package lostwrite

import (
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

// checkRefused reports a write that fails whatever it holds.
func (c checker) checkRefused(write *object.Event) {
	kind := c.object.Type()
	var trace object.Evidence
	var cause string
	switch defined := c.kinds.definitionOf(kind); {
	case kind == nil || write.Unsure || write.API.Style != kube.Runtime:
		return
	case write.API.Verb == kube.Update && kube.IsMetadataOnly(kind) && write.Direct():
		cause = "the client cannot update an object of which it has only the metadata; use Patch"
		trace.AddAt(c.f, c.object.Root.Node, "the object is a PartialObjectMetadata")
	case write.Patch.Type == kube.StrategicPatch && defined != nil && defined.HasStatus && write.Direct():
		cause = "the server answers 415 to a strategic merge patch of a custom resource; use client.MergeFrom, with the optimistic lock for a list"
		trace.Add(defined.Pos, "this "+defined.By+" shows that the kind is a custom resource")
	default:
		return
	}
	trace.AddEvent(write, "this write is refused")
	engine.Report(c.pass, c.f, write.Instr, finding.Finding{Trace: trace, Fix: rewrite.None("another kind of write treats other writers' changes differently")},
		"this write of %s always fails, because %s", c.f.CallOf(write.Instr).ObjectName(), cause)
}

// checkNeverWritten reports changes to an object that the function has read, and then neither writes, looks at nor hands on.
func (c checker) checkNeverWritten() {
	if c.object.Path != "" || !c.isPrivate() {
		return
	}
	isWritten := object.Any(c.f, c.object, isPlainWrite)
	reported := map[*ir.BasicBlock]bool{}
	for _, change := range object.Select(c.f, c.object, c.isEdit) {
		if reported[change.Instr.Block()] || change.Normalizes || change.Deferred() || !c.isOnlyAChange(change) ||
			object.After(c.f, change, func(e *object.Event) bool { return e.Kind != object.Change }, object.Never) != nil {
			continue
		}
		versions := memory.Versions(c.f, []memory.Location{c.object}, change.Instr)
		// Code may use its own copy for scratch: more likely so if it never writes it, took it from a cache, or changes neither status nor finalizers.
		isOfState, isCopy := change.Field.In(kube.Status, kube.Finalizers), slices.ContainsFunc(versions, isFromCache)
		isScratch := !isWritten && (isCopy || !isOfState) || isCopy && !isOfState
		if len(versions) == 0 || isScratch || slices.ContainsFunc(versions, func(s memory.Provenance) bool { return s.Read == nil || s.Cached() }) ||
			c.mayBeUsed(change) || c.mayBeSentOtherwise(change) {
			continue
		}
		reported[change.Instr.Block()] = true
		level, condition := c.grade(loss{change: change})
		var trace object.Evidence
		trace.AddRead(versions[0], "the object comes from the server here")
		trace.AddEvent(change, change.Field.String()+" is changed here, and no write follows")
		engine.Report(c.pass, c.f, change.Here(), finding.Finding{Level: level, Trace: trace, Fix: rewrite.None("a write needs its own error handling, and perhaps another RBAC rule")},
			"this change of %s is never stored, because no write of the object follows it; %swrite the object before returning", change.Field, condition)
	}
}

func isFromCache(s memory.Provenance) bool {
	return s.Read != nil && (s.Read.Call.Style == kube.Cache || s.Read.Call.Uncopied)
}

// isOnlyAChange reports whether the code that makes a change can have no use of its own for it.
// A helper with other work may fill in a field for its later steps, but not a finalizer.
func (c checker) isOnlyAChange(change *object.Event) bool {
	call := c.f.CallOf(change.Instr)
	return change.Direct() && change.Via == nil || change.Field.In(kube.Finalizers) && change.Depth > 0 && !c.mayBeSentIn(change) || call != nil && isSetter(call)
}

// mayBeSentIn reports whether the helper that makes a change may send it in a way that is no write of the object.
func (c checker) mayBeSentIn(change *object.Event) bool {
	helper := c.f.Owner(change.Site)
	return helper == c.f || change.Depth > 1 || slices.ContainsFunc(helper.Calls(), func(call *program.Call) bool {
		return paths.Reaches(change.Site, call.Instr) && c.maySend(call) || call.API.Verb == kube.Patch
	})
}

// isSetter reports whether a call can neither talk to the server nor give an answer that is used.
func isSetter(call *program.Call) bool {
	results := call.Signature().Results()
	return !call.RunsClosure() && call.PassedTo() == nil && (results.Len() == 0 || results.Len() == 1 && call.Result(0) != nil && len(*call.Result(0).Referrers()) == 0) &&
		!slices.ContainsFunc(call.Operands(), func(v ir.Value) bool { return kube.IsContext(v.Type()) || program.IsFunction(v) })
}

// mayBeUsed reports whether code may see a change in memory.
func (c checker) mayBeUsed(change *object.Event) bool {
	place := c.object.Plus(change.Field)
	return memory.IsKept(c.f, place) || slices.ContainsFunc(c.f.WithClosures(), func(f *program.Func) bool {
		return slices.ContainsFunc(memory.Looks(f, place), func(look memory.Look) bool {
			_, isDeferred := look.Instr.(*ir.Defer)
			call := look.Call
			return f != c.f || (isDeferred || paths.Reaches(change.Instr, look.Instr)) &&
				(call == nil || call.API.Verb == 0 && !onlyRecordsEvents(look) && call.Effect.Looks != kube.ObjectName &&
					(call.Effect.Field == "" || memory.FieldPath(call.Effect.Field).Overlaps(change.Field)) && (object.At(f, look.Instr) == nil || !isSetter(call)))
		})
	})
}

// onlyRecordsEvents reports whether a call is given an object just to record events about it, by itself or through helpers.
func onlyRecordsEvents(first memory.Look) bool {
	var looks program.Set[memory.Look]
	looks.Add(first)
	for i := 0; i < len(looks.List); i++ {
		call, arg := looks.List[i].Call, looks.List[i].Arg
		if call != nil && kube.IsEvent(call.Callee) {
			continue
		}
		if call == nil || call.Body == nil || len(call.Body.Group()) > 1 || arg < 0 || arg >= len(call.Body.IR.Params) {
			return false
		}
		given := memory.Location{Root: memory.Root{Node: call.Body.IR.Params[arg]}}
		inner := memory.Looks(call.Body, given)
		if len(inner) == 0 || memory.IsKept(call.Body, given) {
			return false
		}
		looks.Add(inner...)
	}
	return true
}

// mayBeSentOtherwise reports whether the function may store the same by another way, and only keep its object in step.
func (c checker) mayBeSentOtherwise(change *object.Event) bool {
	return slices.ContainsFunc(c.f.Calls(), func(call *program.Call) bool {
		_, isDeferred := call.Instr.(*ir.Defer)
		isOwnWrite := slices.ContainsFunc(object.At(c.f, call.Instr), func(e *object.Event) bool {
			return e.Object == c.object && (e.Kind == object.Read || e.API.Verb == kube.Update || e.Patch.Type != 0)
		})
		isJustBefore := paths.Dominates(call.Instr, change.Instr) && !isOwnWrite && (call.API.Verb != 0 || call.Instr.Block() == change.Instr.Block().Idom())
		return (isDeferred || isJustBefore || paths.Reaches(change.Instr, call.Instr)) && c.maySend(call)
	})
}

// maySend reports whether a call may write an object of the kind.
func (c checker) maySend(call *program.Call) bool {
	if verb := call.API.Verb; verb != 0 {
		kind := object.TypeIn(call)
		return verb != kube.Get && verb != kube.List && (!kube.IsTypedObject(kind) || !kube.IsTypedObject(c.object.Type()) || kube.Named(kind) == kube.Named(c.object.Type()))
	}
	return call.RunsClosure() || call.Opaque() && call.IsDynamic() && !kube.Is(call.Instr.Common().Value.Type(), "context", "CancelFunc") ||
		call.Effect.Action == 0 && slices.ContainsFunc(call.Operands(), func(v ir.Value) bool { return kube.IsContext(v.Type()) })
}
