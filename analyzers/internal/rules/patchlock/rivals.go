package patchlock

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/flow"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
)

// showsOtherFinalizers reports whether there is a sign that a patch of finalizers meets those of others. Without one,
// it is mostly a controller that gives the object which it reconciles its only finalizer.
func showsOtherFinalizers(f *flow.Func, write *flow.Event, changes []*flow.Event) bool {
	kind := write.Object.Type()
	isKnown := kind != nil && kube.IsObject(kind) && !kube.IsUnstructured(kind)
	versions := f.Versions([]flow.Ref{write.Object}, write.Instr)
	comesFrom := func(verb kube.Verb) bool {
		return slices.ContainsFunc(versions, func(s flow.Source) bool { return s.Is(verb) })
	}
	// A helper that is handed both the object and the name mostly serves one reconciler.
	isLookedUp := isKnown && comesFrom(kube.Get)
	return isKnown && !isOwnKind(f.Package, kind) || expectsConflicts(f, write) || comesFrom(kube.List) ||
		slices.ContainsFunc(changes, func(e *flow.Event) bool {
			return e.Field.In(kube.Finalizers) && (startsAfresh(f, e) || isLookedUp && hasComputedName(f, e))
		})
}

// expectsConflicts reports whether the code is ready for a conflict, which the patch can never get.
func expectsConflicts(f *flow.Func, write *flow.Event) bool {
	at := write.Here()
	return f.Owner(at).RunsOnlyInRetries() || f.Owner(at).Fate(f.CallOf(at)).Has(flow.Tested)
}

// startsAfresh reports whether a change assigns a literal list, which erases the others without any race.
func startsAfresh(f *flow.Func, change *flow.Event) bool {
	if store, ok := change.Site.(*ir.Store); ok {
		return flow.Elements(store.Val) != nil
	}
	c := f.CallOf(change.Site)
	return c != nil && c.Effect.Action == kube.Sets && flow.Elements(c.Args[1]) != nil
}

// hasComputedName reports whether the finalizer's name is no constant, so that one object may get several of them.
func hasComputedName(f *flow.Func, change *flow.Event) bool {
	c := f.CallOf(change.Here())
	if store, ok := change.Here().(*ir.Store); ok {
		c = f.CallOf(store.Val) // append, or a helper like it
	}
	return c != nil && slices.ContainsFunc(slices.Concat(c.Args, c.Variadic()), func(v ir.Value) bool {
		if v == nil || !types.Identical(v.Type(), types.Typ[types.String]) {
			return false
		}
		switch v := v.(type) {
		case *ir.Const:
			return false
		case *ir.Load:
			_, isGlobal := v.X.(*ir.Global)
			return !isGlobal
		case *ir.Call:
			return v.Call.IsInvoke() || len(v.Call.Args) > 0
		}
		return true
	})
}
