package patchlock

import (
	"go/ast"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// isHarmless reports whether a lock would change nothing: the code is ready for the 422 that a stale
// removal gets, or the patch can only drop finalizers that nobody may add any more.
func (r replacement) isHarmless() bool {
	expectsRejection := slices.ContainsFunc(r.f.Owner(r.at).Calls(), func(c *program.Call) bool {
		return kube.TestsInvalid(c.Callee) && paths.Reaches(r.at, c.Instr)
	})
	return r.list.In(kube.Finalizers) && r.onlyRemoves && (expectsRejection || r.onlyIfLast && r.is(object.Terminating))
}

// is reports whether the code has found the object to be live, or terminating. The server lets nobody add a finalizer
// to a terminating one, so a stale patch loses none. It fails with 422, much as it would with 409 if it were locked.
func (r replacement) is(state object.DeletionState) bool {
	return slices.ContainsFunc(r.objects, func(obj memory.Location) bool { return object.DeletionAt(r.f, r.at, obj) == state })
}

// isAboutToGo reports whether the object is deleted beside the patch, or is likely to be terminating although no test in sight says so.
// A project takes finalizers off its own kinds when they are deleted, but off other kinds when it is done with them.
func (r replacement) isAboutToGo() bool {
	f, at := r.f, r.at
	return slices.ContainsFunc(r.objects, func(obj memory.Location) bool {
		return r.onlyRemoves && isOwnKind(f.Package, r.kind) && object.DeletionAt(f, at, obj) != object.Live ||
			object.Any(f, obj, func(e *object.Event) bool {
				return e.API.Verb == kube.Delete && (paths.Precedes(f, e.Instr, at) || paths.Precedes(f, at, e.Instr) || at.Parent() == f.IR && paths.Reaches(at, e.Instr))
			})
	})
}

// hasItsOwnController reports whether Kubernetes or another project keeps finalizers on the kind.
func (r replacement) hasItsOwnController() bool {
	return kube.IsTypedObject(r.kind) && !r.kindsOwn && (kube.GetsSystemFinalizers(r.kind) || !kube.IsBuiltIn(r.kind) && !isOwnKind(r.f.Package, r.kind))
}

// expectsConflicts reports whether the code is ready for a conflict, which the patch can never get.
// A test in a helper does not count, as that mostly serves all errors alike.
func (r replacement) expectsConflicts() bool {
	f := r.f.Owner(r.at)
	return runsOnlyInRetries(f) || errflow.UsesOf(f, f.CallOf(r.at)).Has(errflow.Tested) && slices.ContainsFunc(f.Calls(), func(c *program.Call) bool {
		return kube.ErrorUseOf(c.Callee) == kube.TestsConflict && paths.Reaches(r.at, c.Instr)
	})
}

func isOwnKind(pkg *program.Package, kind types.Type) bool {
	return kube.IsTypedObject(kind) && pkg.IsOwn(kube.Named(kind).Pkg())
}

// isJustCreated reports whether the function has always created the object before, so that others have had little time to add entries.
// CreateOrPatch mostly puts its entries in when it creates the object.
func isJustCreated(f *program.Func, write *object.Event) bool {
	return write.API.Patches || object.Any(f, write.Object, func(e *object.Event) bool {
		return e.API.Verb == kube.Create && e.Direct() && paths.Dominates(e.Instr, write.Instr)
	})
}

// isKindsOwnName reports whether a change names a finalizer that the package of the kind declares.
// The code is then that kind's own controller, in whichever module its types are kept.
func isKindsOwnName(f *program.Func, change *object.Event) bool {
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
func callOf(f *program.Func, change *object.Event) *program.Call {
	if store, ok := change.Here().(*ir.Store); ok {
		return f.CallOf(store.Val)
	}
	return f.CallOf(change.Here())
}

// startsAfresh reports whether a change assigns a literal list, which erases the others without any race.
func startsAfresh(f *program.Func, change *object.Event) bool {
	if memory.IsEmptyAt(f.Owner(change.Here()), change.Here(), change.Object, change.Field) {
		return false
	}
	if store, ok := change.Site.(*ir.Store); ok {
		return program.Elements(store.Val) != nil
	}
	c := f.CallOf(change.Site)
	return c != nil && c.Effect.Action == kube.Sets && program.Elements(c.Args[1]) != nil
}

// hasComputedName reports whether the finalizer's name is no constant, so that one object may get several of them.
func hasComputedName(f *program.Func, change *object.Event) bool {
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
