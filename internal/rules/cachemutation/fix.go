package cachemutation

import (
	"errors"
	"fmt"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// fix copies the object once it is known to be there:
//
//	node, err := lister.Get(name)
//	if err != nil { ... }
//	node = node.DeepCopy()
func fix(f *program.Func, l *loan) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		if f.Owner(l.from) != f {
			return "", errors.New("the object is read outside the closure that changes it")
		}
		h, ok := findHolder(w, f, l)
		if !ok || kube.Method(h.variable.Type(), "DeepCopy") == nil {
			return "", errors.New("no single variable takes the object from the cache")
		}
		if mayCountOnTheCache(f, l) || mayBeForOthers(f, l) || livesOnlyInTheCache(f, l.object(), h.variable.Type()) {
			return "", errors.New("other code may count on finding the change in the cache")
		}
		at, end, ok := h.place(l.mutations[0].Instr.Pos(), l.mutations[len(l.mutations)-1].Instr.Pos())
		if !ok || l.mutations[0].Instr.Pos() < at.Pos() || end < l.mutations[len(l.mutations)-1].Instr.Pos() {
			return "", errors.New("there is no place for the copy between the read and all the changes")
		}
		if err := h.checkIdentity(at); err != nil {
			return "", err
		}
		return "Copy the object before changing it", w.Overwrite(rewrite.Overwrite{
			At: at, Statements: fmt.Sprintf("%s = %[1]s.DeepCopy()", h.variable.Name()), Places: []effect.Location{{Var: h.variable}},
			Origin: h.origin, Seen: w.Later(at, h.origin).Without(h.indifferent()...),
		})
	}
}

// mayBeForOthers reports whether a change that is not sent may be of use only because the cache's readers get it:
// it is made by an event handler, or it went to the cached object although there is a copy.
func mayBeForOthers(f *program.Func, l *loan) bool {
	hasCopy := object.Any(f, l.object(), func(e *object.Event) bool {
		return e.Kind == object.Copy && paths.Dominates(e.Instr, l.mutations[len(l.mutations)-1].Instr)
	})
	return (l.isEvent() || hasCopy) && l.sentBy == nil
}

// livesOnlyInTheCache reports whether a change is one that the server does not store, so that the next run finds it only
// as long as it is made in the cache: a field that JSON leaves out, or a status that goes to the main resource.
func livesOnlyInTheCache(f *program.Func, obj memory.Location, kind types.Type) bool {
	hasSubresource := kube.IsBuiltIn(kind) || object.Any(f, obj, func(e *object.Event) bool { return e.API.Status })
	changes := object.Select(f, obj, func(e *object.Event) bool { return e.Kind == object.Change })
	if slices.ContainsFunc(changes, func(e *object.Event) bool { return kube.IsNeverSent(kind, e.Field.Fields()) }) {
		return true
	}
	ofStatus := slices.DeleteFunc(changes, func(e *object.Event) bool { return !e.Field.In(kube.Status) })
	mayStoreStatus := func(e *object.Event) bool { return e.API.Status || e.API.Subresource }
	return hasSubresource && object.Next(f, ofStatus, func(e *object.Event) bool { return sends(e) && !mayStoreStatus(e) }, mayStoreStatus) != nil
}
