package patchbase

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkPartial reports a change that comes before the copy that a later patch is based on.
func checkPartial(pass *finding.Pass, f *program.Func, snapshot *object.Event) {
	// A patch helper is there to patch, also where that call is out of sight.
	patch := object.Find(f, snapshot.Object, snapshot.MakesBaseOf)
	if !snapshot.AsBase && patch == nil {
		return
	}
	// A patch that a distant helper makes and sends is for that helper's own changes, and mostly on a path of its own.
	// A helper that makes no change has the finding itself.
	if patch != nil && patch.Instr == snapshot.Instr && (snapshot.Depth > 1 || object.After(f, snapshot, func(e *object.Event) bool { return e.Alters("") }, patch.Is) == nil) {
		return
	}
	for _, change := range pending(f, snapshot) {
		if change.Instr == snapshot.Instr || change.Unsure || isForMemory(change) || mayBeStoredFirst(f, change, snapshot) ||
			isSentAnyway(f, change, snapshot, patch) || !snapshot.AsBase && patch.API.Status != change.Field.In(kube.Status) {
			continue
		}
		var trace object.Evidence
		trace.AddEvent(change, "the object is changed here")
		trace.AddEvent(snapshot, "the base is copied here, with that change in it")
		if patch != nil {
			trace.AddEvent(patch, "this sends only what differs from the base")
		}
		engine.Report(pass, f, change.Here(), finding.Finding{
			Level: missesAChange, Defect: snapshot.Instr.Pos(), Trace: trace, Fix: rewrite.None("only the author knows whether the change is meant to be stored"),
		}, "this change of %s is missing from the patch, whose base is copied later, at %s; if it is to be stored, take the copy first", change.Field, snapshot)
		return
	}
}

// isForMemory reports whether a patch is right to leave a change out. Defaults go before the base to keep them from being stored.
func isForMemory(change *object.Event) bool {
	return change.SaysNothingNew() || change.Normalizes && !change.Field.In(kube.Status)
}

// mayBeStoredFirst reports whether some path to the copy writes the object, or hands it to a copy or to unknown code that may.
// Mostly the other paths skip the write because nothing has changed.
func mayBeStoredFirst(f *program.Func, change, snapshot *object.Event) bool {
	writes := object.After(f, change, func(e *object.Event) bool {
		return e != snapshot && (e.Kind == object.Write || e.Kind == object.Copy || e.Kind == object.Escape && e.Field == "" || e.Kind == object.FieldCopy && e.Field.Overlaps(change.Field))
	}, snapshot.Is)
	return object.Next(f, writes, snapshot.Is, object.Never) != nil
}

// isSentAnyway reports whether, on every way to the patch, an update stores the change or another change puts its whole field in the patch.
// If the patch is out of sight, any update will do.
func isSentAnyway(f *program.Func, change, snapshot, patch *object.Event) bool {
	updates := func(e *object.Event) bool {
		return e.API.Verb == kube.Update && e.API.Status == change.Field.In(kube.Status)
	}
	if patch == nil {
		return object.After(f, snapshot, updates, (*object.Event).Refills) != nil
	}
	return object.After(f, snapshot, snapshot.MakesBaseOf, func(e *object.Event) bool {
		return updates(e) || e.Kind == object.Change && sharesField(e, change) &&
			(!isKeyed(e, snapshot) || !isKeyed(change, snapshot) || replacesEntry(e, change))
	}) == nil
}

// sharesField reports whether two changes overlap, or lie in one list.
func sharesField(a, b *object.Event) bool {
	x, y := a.Field.Fields(), b.Field.Fields()
	n := min(len(x), len(y))
	return slices.Equal(x[:n], y[:n])
}

// isKeyed reports whether a change is to one entry of something that the patch sends entry by entry.
func isKeyed(change, snapshot *object.Event) bool {
	_, inMap := change.Site.(*ir.MapUpdate)
	_, assignsAll := change.Site.(*ir.Store)
	return inMap || !assignsAll && (change.Field.In(kube.Labels, kube.Annotations) || snapshot.AsBase && change.Field.In(kube.Conditions))
}

// replacesEntry reports whether a later change stores another value under the key of an earlier one.
func replacesEntry(later, earlier *object.Event) bool {
	a, _ := later.Site.(*ir.MapUpdate)
	b, _ := earlier.Site.(*ir.MapUpdate)
	if a == nil || b == nil {
		return false
	}
	same := func(x, y ir.Value) bool {
		x, y = atCaller(later, x), atCaller(earlier, y)
		isOwn := x == y && x.Parent() == later.Instr.Parent() // a helper has other values in each call
		switch x := x.(type) {
		case *ir.Const:
			y, ok := y.(*ir.Const)
			return ok && x.Value != nil && y.Value != nil && x.Value.ExactString() == y.Value.ExactString()
		case *ir.Load:
			if y, ok := y.(*ir.Load); ok && x.X == y.X {
				_, isGlobal := x.X.(*ir.Global)
				return isGlobal || isOwn
			}
		}
		return isOwn
	}
	return same(a.Key, b.Key) && !same(a.Value, b.Value)
}

// atCaller returns the argument for a parameter of the helper that an event's call runs, and any other value as it is.
func atCaller(e *object.Event, v ir.Value) ir.Value {
	param, isParam := v.(*ir.Parameter)
	if call, ok := e.Instr.(*ir.Call); ok && isParam && call.Call.StaticCallee() == param.Parent() {
		return call.Call.Args[slices.Index(param.Parent().Params, param)]
	}
	return v
}
