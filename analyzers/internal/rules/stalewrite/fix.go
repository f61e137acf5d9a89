package stalewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/edit"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/flow"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/report"
)

// Both fixes take only the version from the answer, because the answer lacks
// whatever is still pending in the object, such as its status:
//
//	updated, err := client.Update(ctx, w, opts)
//	if err != nil { ... }
//	w.ResourceVersion = updated.ResourceVersion
//
// They are withheld if the write is in a helper or its error is not checked at
// once, and if the object may belong to a cache.

func keepResult(pass *report.Pass, f *flow.Func, first *flow.Event) *analysis.SuggestedFix {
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
		return copyVersion(e, checked, object, e.Text(result))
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
	return copyVersion(e, checked, object, name)
}

// keepCopy is also withheld if the second write would undo the first, or if the first may have built on a newer version.
func keepCopy(pass *report.Pass, f *flow.Func, copying, first, second *flow.Event) *analysis.SuggestedFix {
	c := f.CallOf(first.Instr)
	e, checked, ok := editable(pass, f, first, copying.Object)
	isChanged := slices.ContainsFunc(f.Events(first.Object), func(e *flow.Event) bool { return e.Alters("") })
	if !ok || !copying.Direct() || !first.Refills() || !first.CarriesVersion() || isChanged && first.API.Status == second.API.Status {
		return nil
	}
	original, written := f.CallOf(copying.Instr).ArgSyntax(0), c.ArgSyntax(c.API.Object)
	if original == nil || !edit.IsPlace(original) || !e.MeansTheSameAt(original, checked.First.Pos()) {
		return nil
	}
	if edit.IsPlace(written) {
		return copyVersion(e, checked, original, e.Text(edit.Operand(written)))
	}
	name := e.FreshName(checked.First.Pos(), "updated", "stored")
	e.InsertBefore(checked.First, name+" := "+e.Text(written))
	e.Replace(written, name)
	return copyVersion(e, checked, original, name)
}

// editable returns the statements of a write, if the version of object can be set after them.
func editable(pass *report.Pass, f *flow.Func, write *flow.Event, object flow.Ref) (*edit.Editor, edit.Checked, bool) {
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

func copyVersion(e *edit.Editor, checked edit.Checked, object ast.Expr, from string) *analysis.SuggestedFix {
	format := "%s.ResourceVersion = %s.ResourceVersion"
	if t := e.Info.TypeOf(object); !kube.IsObject(t) || kube.IsUnstructured(t) {
		if kube.Method(t, "SetResourceVersion") == nil {
			return nil
		}
		format = "%s.SetResourceVersion(%s.GetResourceVersion())"
	}
	e.InsertAfter(checked.Check, fmt.Sprintf(format, e.Text(edit.Operand(object)), from))
	return e.Fix("Take the new resourceVersion from the answer")
}
