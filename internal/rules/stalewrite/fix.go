package stalewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Both fixes take from the answer the part of the object that the write stored:
//
//	updated, err := client.Update(ctx, w, opts)
//	if err != nil { ... }
//	w.ObjectMeta, w.Spec = updated.ObjectMeta, updated.Spec
//
// The whole answer would lack what is still pending, here the status. The version
// alone would let the second write erase what a webhook added to the first.
// They are withheld if the write is in a helper or its error is not checked at
// once, and if the object may belong to a cache.

func keepResult(pass *finding.Pass, f *flow.Func, first *flow.Event) *analysis.SuggestedFix {
	c := f.CallOf(first.Instr)
	e, checked, ok := editable(pass, f, first, first.Object)
	if !ok || len(checked.Assign.Lhs) != 2 {
		return nil
	}
	object, result := c.ArgSyntax(c.API.Object), checked.Assign.Lhs[0]
	if object == nil || !edit.IsPlace(object) {
		return nil
	}
	if first.Result != flow.ResultDropped {
		if checked.First == ast.Stmt(checked.Check) && checked.Assign.Tok == token.DEFINE || !edit.IsPlace(result) {
			return nil
		}
		return answer{f, first, first.Object}.takeFrom(e, checked, object, e.Text(result))
	}
	pos := checked.First.Pos()
	name := e.FreshName(pos, "updated", "stored")
	err := edit.Variable(e.Info, checked.Assign.Lhs[1])
	inIf := checked.First == ast.Stmt(checked.Check)
	switch {
	case !inIf && (checked.Assign.Tok == token.DEFINE || err.Parent() == e.Scope(pos)):
		e.ReplaceRange(result.Pos(), checked.Assign.TokPos+token.Pos(len(checked.Assign.Tok.String())), name+", "+err.Name()+" :=")
	case checked.Assign.Tok == token.ASSIGN:
		e.InsertBefore(checked.First, "var "+name+" "+e.TypeName(pos, c.Signature().Results().At(0).Type()))
		e.Replace(result, name)
	default:
		// Out of the if statement, the error needs a name that nothing else in the block has.
		errName := err.Name()
		if _, list := e.Statement(checked.First); e.Lookup(errName, pos) != nil || e.Scope(list[len(list)-1].End()).Lookup(errName) != nil {
			errName = e.FreshName(pos, "updateErr")
			for _, use := range edit.Uses(e.Info, checked.Check, err) {
				e.Replace(use, errName)
			}
		}
		e.ReplaceRange(pos, checked.Check.Cond.Pos(), fmt.Sprintf("%s, %s := %s\n%sif ", name, errName, e.Text(c.Syntax()), e.Indent(pos)))
	}
	return answer{f, first, first.Object}.takeFrom(e, checked, object, name)
}

// keepCopy is also withheld if the original has changed since the copy, or if the write may have built on a newer version.
func keepCopy(pass *finding.Pass, f *flow.Func, copying, first *flow.Event) *analysis.SuggestedFix {
	c := f.CallOf(first.Instr)
	e, checked, ok := editable(pass, f, first, copying.Object)
	isChanged := slices.ContainsFunc(f.Events(copying.Object), func(e *flow.Event) bool {
		return e.Alters("") && flow.Reaches(copying.Instr, e.Instr) && flow.Reaches(e.Instr, first.Instr)
	})
	if !ok || !copying.Direct() || !first.Refills() || !first.CarriesVersion() || isChanged {
		return nil
	}
	original, written := f.CallOf(copying.Instr).ArgSyntax(0), c.ArgSyntax(c.API.Object)
	if original == nil || !edit.IsPlace(original) || !e.MeansTheSameAt(original, checked.First.Pos()) {
		return nil
	}
	if edit.IsPlace(written) {
		return answer{f, first, copying.Object}.takeFrom(e, checked, original, e.Text(edit.Operand(written)))
	}
	name := e.FreshName(checked.First.Pos(), "updated", "stored")
	e.InsertBefore(checked.First, name+" := "+e.Text(written))
	e.Replace(written, name)
	return answer{f, first, copying.Object}.takeFrom(e, checked, original, name)
}

// editable returns the statements of a write, if the version of object can be set after them.
func editable(pass *finding.Pass, f *flow.Func, write *flow.Event, object flow.Ref) (*edit.Editor, edit.Checked, bool) {
	e := edit.New(pass.Pass, write.Instr.Pos())
	if e == nil || !write.Direct() {
		return nil, edit.Checked{}, false
	}
	// A caller's object is known not to be a cache's only if the function already changes it.
	isChanged := slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool { return e.Kind == flow.Change || e.Refills() })
	mayBeCached := slices.ContainsFunc(f.Versions([]flow.Ref{object}, write.Instr), func(s flow.Source) bool {
		return s.Cached() || s.Sharing == flow.Same && s.Origin == nil && !isChanged
	})
	checked, ok := e.CheckedCall(f.CallOf(write.Instr).Syntax())
	return e, checked, ok && checked.Leaves() && !mayBeCached
}

// An answer is what a write returns, and the object that is to take it.
type answer struct {
	f      *flow.Func
	write  *flow.Event
	object flow.Ref
}

// storedFields returns the fields of the object that the write settled, or nil if they cannot be told from pending ones.
func (a answer) storedFields(kind types.Type) (fields []string) {
	if !kube.IsObject(kind) || kube.IsUnstructured(kind) {
		return nil
	}
	if !a.write.API.Status {
		for field := range kube.Named(kind).Type().Underlying().(*types.Struct).Fields() {
			if !field.Exported() {
				return nil
			} else if field.Name() != kube.TypeMeta && field.Name() != kube.Status {
				fields = append(fields, field.Name())
			}
		}
		return fields
	}
	// The status write of a built-in kind stores most metadata too, but not all of it.
	if !kube.IsBuiltIn(kind) {
		return []string{"ResourceVersion", kube.Status}
	}
	if a.object.IsLocal() && !slices.ContainsFunc(a.f.Events(a.object), func(e *flow.Event) bool {
		return e.Alters(flow.FieldPath(kube.Metadata)) && flow.Reaches(e.Instr, a.write.Instr)
	}) {
		return []string{kube.Metadata, kube.Status}
	}
	return nil
}

// dropsNeededValue reports whether the code makes a map or a struct before the write, and fills it afterwards.
// While it is empty, the answer comes back without it, and the later store would panic.
func (a answer) dropsNeededValue() bool {
	changes := a.f.Select(a.object, func(e *flow.Event) bool {
		return e.Kind == flow.Change && e.Field.In(kube.Status) == a.write.API.Status
	})
	return slices.ContainsFunc(changes, func(making *flow.Event) bool {
		store, ok := making.Site.(*ir.Store)
		if !ok || !a.write.MayFollow(making.Instr) {
			return false
		}
		switch store.Val.(type) {
		case *ir.MakeMap, *ir.Alloc:
			return slices.ContainsFunc(changes, func(e *flow.Event) bool {
				return e.Field != making.Field && e.Field.Within(making.Field) && e.MayFollow(a.write.Instr)
			})
		}
		return false
	})
}

func (a answer) takeFrom(e *edit.Editor, checked edit.Checked, object ast.Expr, source string) *analysis.SuggestedFix {
	fields := a.storedFields(e.Info.TypeOf(object))
	if fields == nil || a.dropsNeededValue() {
		return nil
	}
	list := func(of string) string { return of + "." + strings.Join(fields, ", "+of+".") }
	e.InsertAfter(checked.Check, list(e.Text(edit.Operand(object)))+" = "+list(source))
	return e.Fix("Take what was stored from the answer")
}
