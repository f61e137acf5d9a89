package patchlock

import (
	"go/ast"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// showsOtherFinalizers reports whether there is a sign that a patch of finalizers meets those of others. Without one,
// it is mostly a controller that gives the object which it reconciles its only finalizer.
func showsOtherFinalizers(f *flow.Func, write *flow.Event, changes []*flow.Event) bool {
	kind := write.Object.Type()
	versions := f.Versions([]flow.Ref{write.Object}, write.Instr)
	comesFrom := func(verb kube.Verb) bool {
		return slices.ContainsFunc(versions, func(s flow.Source) bool { return s.Is(verb) })
	}
	// A helper that is handed both the object and the name mostly serves one reconciler.
	isLookedUp := isKnown(kind) && comesFrom(kube.Get)
	isGuest := isForeign(f.Package, kind) && !slices.ContainsFunc(changes, func(e *flow.Event) bool { return isKindsOwnName(f, e) })
	return isGuest || expectsConflicts(f.Owner(write.Here()), write.Here()) || comesFrom(kube.List) ||
		slices.ContainsFunc(changes, func(e *flow.Event) bool {
			return e.Field.In(kube.Finalizers) && (startsAfresh(f, e) || isLookedUp && hasComputedName(f, e))
		})
}

// expectsConflicts reports whether the code is ready for a conflict, which the patch can never get.
func expectsConflicts(f *flow.Func, patch ir.Instruction) bool {
	return f.RunsOnlyInRetries() || f.Fate(f.CallOf(patch)).Has(flow.Tested)
}

func isKnown(kind types.Type) bool {
	return kind != nil && kube.IsObject(kind) && !kube.IsUnstructured(kind)
}

// isForeign reports whether another project defines the kind, whose own controller is then a second writer.
func isForeign(pkg *flow.Package, kind types.Type) bool {
	return isKnown(kind) && !isOwnKind(pkg, kind)
}

// isKindsOwnName reports whether a change names a finalizer that the package of the kind declares.
// The code is then that kind's own controller, in whichever module its types are kept.
func isKindsOwnName(f *flow.Func, change *flow.Event) bool {
	c, kind := callOf(f, change), change.Object.Type()
	if c == nil || c.Syntax() == nil || !change.Field.In(kube.Finalizers) || kube.Named(kind) == nil {
		return false
	}
	return slices.ContainsFunc(c.Syntax().Args, func(arg ast.Expr) bool {
		if qualified, ok := arg.(*ast.SelectorExpr); ok {
			arg = qualified.Sel
		}
		id, _ := arg.(*ast.Ident)
		name, ok := f.Package.Info.Uses[id].(*types.Const)
		return ok && name.Pkg() == kube.Named(kind).Pkg()
	})
}

// callOf returns the call that makes a change, or whose result it stores, such as append. It may be nil.
func callOf(f *flow.Func, change *flow.Event) *flow.Call {
	if store, ok := change.Here().(*ir.Store); ok {
		return f.CallOf(store.Val)
	}
	return f.CallOf(change.Here())
}

// startsAfresh reports whether a change assigns a literal list, which erases the others without any race.
func startsAfresh(f *flow.Func, change *flow.Event) bool {
	if f.Owner(change.Here()).IsEmptyAt(change.Here(), change.Object, change.Field) {
		return false
	}
	if store, ok := change.Site.(*ir.Store); ok {
		return flow.Elements(store.Val) != nil
	}
	c := f.CallOf(change.Site)
	return c != nil && c.Effect.Action == kube.Sets && flow.Elements(c.Args[1]) != nil
}

// hasComputedName reports whether the finalizer's name is no constant, so that one object may get several of them.
func hasComputedName(f *flow.Func, change *flow.Event) bool {
	c := callOf(f, change)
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
