package effect

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// library notes what a known function does with its operands, and returns what its results may refer to.
func (w *walker) library(call *ast.CallExpr, c kube.Conduct, operands []operand) []Location {
	w.does(call, c.Side)
	if c.Coding == kube.Decoder {
		return w.decodes(call, operands)
	}
	if c.Looks != "" {
		return w.looks(c.Looks, operands)
	}
	if c.Arg >= len(operands) || c.Action == kube.Reads && c.Field == "" {
		if shared := w.readOperands(operands); !c.Logs && c.Coding == 0 || c.Gives != 0 {
			return shared
		}
		return nil
	}
	subject := operands[c.Arg]
	others := w.readOperands(slices.Delete(slices.Clone(operands), c.Arg, c.Arg+1))
	field := plus(subject.object(), FieldPath(c.Field))
	if c.Field == kube.Conditions || c.Field == kube.Content {
		field = plus(subject.object(), Deep) // each kind keeps those where it likes
	}
	switch c.Action {
	case kube.Reads:
		w.note(subject.expr, reads, field...)
	case kube.Returns:
		if c.Field == "" || c.Field == kube.Metadata {
			return plus(field, address)
		}
		return field
	case kube.Clones:
		w.readOperands(operands)
		if container, ok := w.info.TypeOf(call).Underlying().(interface{ Elem() types.Type }); !ok || canShare(container.Elem()) {
			return plus(subject.shared(), Deep)
		}
	case kube.DeepCopies:
		w.readOperands(operands)
	case kube.DeepCopiesInto:
		w.readOperands(operands[:1])
		w.note(call, stores, operands[1].object()...)
	case kube.Sets:
		w.sets(call, c.Field, field, operands)
	case kube.ChangesEntries:
		w.note(call, modeOf(c.Effect), plus(subject.places, Deref)...)
		if entries, ok := subject.t.Underlying().(interface{ Elem() types.Type }); ok && canShare(entries.Elem()) {
			w.addAliases(plus(subject.places, Deref), others, call.Pos())
		}
		return subject.places
	default:
		if c.Field == "" {
			field = plus(field, Deep)
		} else {
			w.note(call, modeOf(c.Effect), plus(field, Deref)...)
		}
		w.note(call, modeOf(c.Effect), field...)
	}
	return nil
}

func modeOf(e kube.Effect) mode {
	if e.Removes {
		return removes
	} else if e.Field == kube.Finalizers {
		return adds
	}
	return stores
}

func (w *walker) sets(call *ast.CallExpr, name string, field []Location, operands []operand) {
	m := stores
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && name == kube.Finalizers {
		getter := &ast.CallExpr{Fun: &ast.SelectorExpr{X: selector.X, Sel: ast.NewIdent("GetFinalizers")}}
		if w.extends(operands[1].expr, getter) {
			m = adds
		}
	} else if name == kube.ResourceVersion {
		w.does(call, setsVersion)
	}
	w.note(call, m, field...)
	w.addAliases(field, operands[1].shared(), call.Pos())
}

// looks notes a call that reads only one field of the objects among its operands.
func (w *walker) looks(field string, operands []operand) (shared []Location) {
	for i, o := range operands {
		switch {
		case !kube.IsObjectLike(o.t):
			w.readOperands(operands[i : i+1])
		case field == kube.ObjectName:
			w.note(o.expr, reads, plus(o.object(), FieldPath(field))...)
		default:
			part := plus(o.object(), FieldPath(field)+Deep)
			w.note(o.expr, reads, part...)
			shared = append(shared, part...)
		}
	}
	return shared
}

// decodes takes each pointer among the operands to be filled.
func (w *walker) decodes(call *ast.CallExpr, operands []operand) (shared []Location) {
	for i, o := range operands {
		if (is.A[*types.Pointer](o.t.Underlying()) || types.IsInterface(o.t)) && (kube.IsData(o.t) || o.expr == call.Args[len(call.Args)-1]) {
			w.note(call, fills, plus(o.object(), Deep)...)
			shared = append(shared, o.places...)
		} else {
			w.readOperands(operands[i : i+1])
		}
	}
	return shared
}

func (w *walker) builtin(call *ast.CallExpr, name string) []Location {
	switch name {
	case "len", "cap":
		w.note(call.Args[0], reads, w.entries(call.Args[0])...)
		return nil
	case "append", "copy", "delete", "clear":
		list, entries := w.eval(call.Args[0]), w.readAll(call.Args[1:])
		w.note(call.Args[0], reads, list...)
		m := map[string]mode{"append": adds, "copy": stores, "delete": removes, "clear": removes}[name]
		if is.A[*ast.SliceExpr](ast.Unparen(call.Args[0])) {
			m = stores
		}
		w.note(call, m, plus(list, Deref)...)
		if t, ok := w.info.TypeOf(call.Args[0]).Underlying().(*types.Slice); !ok || !canShare(t.Elem()) {
			return list
		}
		w.addAliases(plus(list, Deref), plus(entries, Deep), call.Pos())
		return append(list, plus(entries, Deep)...)
	case "close":
		w.does(call, kube.Syncs)
	case "panic", "recover":
		w.does(call, kube.Acts)
	}
	return plus(w.readAll(call.Args), Deep)
}
