package stalewrite

import (
	"cmp"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Both fixes take from the answer the part of the object that the write stored:
//
//	updated, err := client.Update(ctx, w, opts)
//	if err != nil { ... }
//	w.ObjectMeta, w.Spec = updated.ObjectMeta, updated.Spec
//
// The whole answer would lack what is still pending, here the status. The version
// alone would let the second write erase what a webhook added to the first.
const description = "Take what was stored from the answer"

func keepResult(f *program.Func, first *object.Event) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		checked, err := checkedWrite(w, f, first, first.Object)
		if err != nil {
			return "", err
		}
		c := f.CallOf(first.Instr)
		obj, result := c.ArgSyntax(c.API.Object), w.Var(checked.Assign.Lhs[0])
		if w.Text(checked.Assign.Lhs[0]) == "_" {
			name := w.FreshName(checked.First.Pos(), "updated", "stored")
			w.KeepResult(checked, name)
			return description, takeFrom(w, checked, first, obj, name, nil)
		} else if result == nil || checked.First == ast.Stmt(checked.Check) && checked.Assign.Tok == token.DEFINE {
			return "", errors.New("the answer is in no variable that outlasts the test of the error")
		}
		return description, takeFrom(w, checked, first, obj, result.Name(), result)
	}
}

func keepCopy(f *program.Func, copying, first *object.Event) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		checked, err := checkedWrite(w, f, first, copying.Object)
		if err != nil {
			return "", err
		}
		if !copying.Direct() || !first.Refills() || !first.CarriesVersion() {
			return "", errors.New("the answer may hold changes of others that the original has not seen")
		}
		c, made := f.CallOf(first.Instr), f.CallOf(copying.Instr)
		original, written := made.ArgSyntax(0), c.ArgSyntax(c.API.Object)
		obj, err := w.Object(original)
		if err := cmp.Or(err, w.Refuse(w.OnTheWay(made.Syntax().End(), rewrite.After(checked.Check)).Writing(obj.Plus(effect.Deep)), "may change the original after it is copied")); err != nil {
			return "", err
		}
		if !w.MeansTheSameAt(original, checked.First.Pos()) {
			return "", errors.New("another variable hides the original")
		}
		if v := w.Var(written); v != nil {
			return description, takeFrom(w, checked, first, original, v.Name(), v)
		} else if written != ast.Expr(made.Syntax()) {
			return "", errors.New("the written copy is in no variable")
		}
		name := w.FreshName(checked.First.Pos(), "updated", "stored")
		w.Insert(rewrite.Before(checked.First), name+" := "+w.Text(written))
		return description, cmp.Or(w.Refuse(w.Busy(0, c.Syntax().Fun, c.Syntax().Args[0]), "would run after the copy is taken"),
			w.Replace(written, edit.Replacing(written, name)), takeFrom(w, checked, first, original, name, nil))
	}
}

// checkedWrite returns the statements of a write, if object may be changed after them.
func checkedWrite(w *rewrite.Rewriter, f *program.Func, write *object.Event, obj memory.Location) (edit.Checked, error) {
	if !write.Direct() {
		return edit.Checked{}, errors.New("the first write is in a helper")
	}
	if write.API.Subresource || write.API.Verb == kube.Apply {
		return edit.Checked{}, errors.New("the first write stores only a part of the object")
	}
	// A caller's object is known not to be a cache's only if the function already changes it.
	isChanged := slices.ContainsFunc(object.Events(f, obj), func(e *object.Event) bool { return e.Kind == object.Change || e.Refills() })
	if slices.ContainsFunc(memory.Versions(f, []memory.Location{obj}, write.Instr), func(s memory.Provenance) bool {
		return s.Cached() || s.Sharing == memory.Same && s.Read == nil && !isChanged
	}) {
		return edit.Checked{}, errors.New("the object may belong to an informer's cache")
	}
	checked, ok := w.CheckedCall(f.CallOf(write.Instr).Syntax())
	if !ok || checked.Check.Else != nil || !w.Leaves(checked.Check.Body.List) {
		return checked, errors.New("the code may go on after the first write has failed")
	}
	return checked, nil
}

// storedFields returns the fields of an object that a write settles, or nil if they cannot be told from pending ones.
func storedFields(kind types.Type, write *object.Event) (fields []string) {
	if !kube.IsObject(kind) || kube.IsUnstructured(kind) {
		return nil
	} else if write.API.Status {
		return []string{"ResourceVersion", kube.Status}
	}
	for field := range kube.Named(kind).Type().Underlying().(*types.Struct).Fields() {
		if !field.Exported() {
			return nil
		} else if field.Name() != kube.TypeMeta && field.Name() != kube.Status {
			fields = append(fields, field.Name())
		}
	}
	return fields
}

// takeFrom gives an object the stored fields of the answer. held is the user's own variable for that, or nil.
func takeFrom(w *rewrite.Rewriter, checked edit.Checked, write *object.Event, expr ast.Expr, answer string, held *types.Var) error {
	obj, err := w.Object(expr)
	fields := storedFields(w.Info.TypeOf(expr), write)
	if err != nil || fields == nil {
		return cmp.Or(err, errors.New("what the write stored cannot be told from what is pending in an object of this type"))
	}
	at, origin := rewrite.After(checked.Check), w.DeclAt(expr.Pos()).Pos()
	later := w.Later(at, obj.Var.Pos())
	if held != nil && later.Visibly().Using(effect.ObjectIn(held).Plus(effect.Deep)) != nil {
		shared := cmp.Or(later.Writing(obj.Plus(effect.Deep)), later.Writing(effect.ObjectIn(held).Plus(effect.Deep)))
		err = w.Refuse(shared, "changes one of two objects that the fix would make share their maps")
	}
	list := func(of string) string { return of + "." + strings.Join(fields, ", "+of+".") }
	return cmp.Or(err, w.Refuse(later.Giving(obj.Plus(effect.Deep)), "may put entries into a map that the answer lacks"), w.Overwrite(rewrite.Overwrite{
		At: at, Statements: list(w.Text(edit.Operand(expr))) + " = " + list(answer) + w.MakeMaps(expr, later),
		Places: []effect.Location{obj}, Origin: origin, Seen: later,
	}))
}
