package patchlock

import (
	"go/types"
	"regexp"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// isDoubtful reports whether a patch of a list is of a shape that rarely meets a second writer. Only -strict reports those.
func isDoubtful(f *flow.Func, write *flow.Event, list flow.Path, changes []*flow.Event) bool {
	object, at := write.Object, write.Here()
	onlyRemoves := !slices.ContainsFunc(changes, func(e *flow.Event) bool {
		return e.Field.Overlaps(list) && !e.Removes && !isNamedForRemoval(f.Owner(e.Site))
	})
	switch {
	case isJustCreated(f, write), list.In(kube.OwnerReferences): // an object mostly has one owner, who sets it once
		return true
	case list.In(kube.Conditions): // a literal is meant to be the whole list
		return slices.ContainsFunc(changes, func(e *flow.Event) bool { return e.Field == flow.FieldPath(kube.Conditions) && startsAfresh(f, e) })
	case list.In(kube.Finalizers):
		return isGoing(f, object, at) || onlyRemoves && (isLetGo(f, object, at) || expectsRejection(f, at)) || !showsOtherFinalizers(f, write, changes)
	}
	return false
}

var saysRemoval = regexp.MustCompile(`^(?i:remove|delete|release)`)

// isNamedForRemoval stands in for knowing that a list which f assigns is the old one less an entry.
func isNamedForRemoval(f *flow.Func) bool { return saysRemoval.MatchString(f.Top().Name()) }

// isLetGo reports whether an object that loses a finalizer is likely to be terminating, although no test in sight says so.
// A project takes finalizers off its own kinds when they are deleted, but off other kinds when it is done with them.
func isLetGo(f *flow.Func, object flow.Ref, at ir.Instruction) bool {
	return isOwnKind(f.Package, object.Type()) && f.LifeAt(at, object) != flow.Live
}

// expectsRejection reports whether the function of a patch looks for the 422 that a stale removal gets, as it would for a 409.
func expectsRejection(f *flow.Func, at ir.Instruction) bool {
	return slices.ContainsFunc(f.Owner(at).Calls(), func(c *flow.Call) bool {
		return kube.TestsInvalid(c.Callee) && flow.Reaches(at, c.Instr)
	})
}

func isOwnKind(pkg *flow.Package, t types.Type) bool {
	return t != nil && kube.IsObject(t) && kube.Named(t) != nil && pkg.IsOwn(kube.Named(t).Pkg())
}

// isGoing reports whether the object is terminating, or is deleted beside the patch. The server lets nobody add
// a finalizer then, so a stale patch loses none. It fails with 422, much as it would with 409 if it were locked.
func isGoing(f *flow.Func, object flow.Ref, at ir.Instruction) bool {
	return f.LifeAt(at, object) == flow.Terminating || slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool {
		return e.API.Verb == kube.Delete && (f.Precedes(e.Instr, at) || f.Precedes(at, e.Instr) || at.Parent() == f.IR && flow.Reaches(at, e.Instr))
	})
}

// isJustCreated reports whether the function has always created the object before, so that nobody else has entries yet.
func isJustCreated(f *flow.Func, write *flow.Event) bool {
	return slices.ContainsFunc(f.Events(write.Object), func(e *flow.Event) bool {
		return e.API.Verb == kube.Create && e.Direct() && flow.Dominates(e.Instr, write.Instr)
	})
}
