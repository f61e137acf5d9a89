package patchlock

import (
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A writer is a change of a list in a method of a reconciler that also sends the object.
type writer struct {
	reconciler *types.TypeName
	change     *object.Event
	finalizer  string // "" unless it is a constant
}

// writers holds those of a package by kind.
type writers map[*types.TypeName][]writer

func findWriters(pkg *program.Package) writers {
	all := writers{}
	pkg.Each(func(f *program.Func) {
		reconciler := reconcilerOf(f)
		if reconciler == nil || pkg.InTestCode(f.Syntax().Pos()) {
			return
		}
		for change := range object.All(f) {
			if change.Kind == object.Change && !change.Initial && !change.Unsure && kube.IsTypedObject(change.Object.Type()) && isInList(change) &&
				object.Any(f, change.Object, func(e *object.Event) bool {
					return (e.API.Verb == kube.Update || e.API.Verb == kube.Patch || e.Patch.Helper) && e.MayFollow(change.Instr)
				}) {
				kind := kube.Named(change.Object.Type())
				all[kind] = append(all[kind], writer{reconciler, change, finalizerOf(f, change)})
			}
		}
	})
	return all
}

// rivalOf returns the change by which another reconciler writes the same list. For finalizers it must name another one.
// Any other list counts only in the project's own kinds: each reconciler has its own Deployments.
func (all writers) rivalOf(f *program.Func, change *object.Event) *object.Event {
	reconciler, name := reconcilerOf(f), finalizerOf(f, change)
	if reconciler == nil || !kube.IsTypedObject(change.Object.Type()) || !change.Field.In(kube.Finalizers) && !isOwnKind(f.Package, change.Object.Type()) {
		return nil
	}
	for _, other := range all[kube.Named(change.Object.Type())] {
		isOtherEntry := !change.Field.In(kube.Finalizers) || name != "" && other.finalizer != "" && other.finalizer != name
		if other.reconciler != reconciler && listOf(other.change) == listOf(change) && isOtherEntry {
			return other.change
		}
	}
	return nil
}

// reconcilerOf returns the type that f is a method of, if a manager can run it as a controller.
func reconcilerOf(f *program.Func) *types.TypeName {
	if recv := f.Top().IR.Signature.Recv(); recv != nil && kube.HasReconcileMethod(recv.Type()) {
		return kube.Named(recv.Type())
	}
	return nil
}

func finalizerOf(f *program.Func, change *object.Event) string {
	if c := callOf(f, change); c != nil {
		for _, v := range slices.Concat(c.Args, c.Variadic()) {
			if name := program.StringOf(v); name != "" {
				return name
			}
		}
	}
	return ""
}

// listOf returns the outermost list or map that a change may lie in, or else its field.
func listOf(change *object.Event) memory.Path {
	head, _, _ := strings.Cut(string(change.Field), string(memory.Deref+memory.Entry))
	return memory.Path(head)
}

func isInList(change *object.Event) bool {
	if t := change.Object.Plus(listOf(change)).Type(); t != nil {
		list, ok := t.Underlying().(*types.Slice)
		return ok && !types.Identical(list.Elem(), types.Typ[types.Byte])
	}
	return change.Field.In(kube.Conditions)
}
