package patchbase

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// fix gives the patch a base that is a copy from before the changes:
//
//	w.Spec.Size = 3                      base := w.DeepCopy()
//	base := w.DeepCopy()            =>   w.Spec.Size = 3
//
// snapshot is the late copy, or nil if the base is the object itself. The fix
// is withheld unless the changes are in sight and in the block of the base,
// and if the patch that then works would be another rule's bug.
func fix(pass *finding.Pass, f *flow.Func, write, snapshot *flow.Event) *analysis.SuggestedFix {
	c := f.CallOf(write.Instr)
	if !write.Direct() || write.Patch.Helper || snapshot != nil && (!snapshot.Direct() || snapshot.Object != write.Object) {
		return nil
	}
	diff, changes := f.DiffCall(c.Args[c.API.Object+1]), pending(f, write)
	if diff == nil || diff.In != f || len(changes) == 0 || slices.ContainsFunc(changes, func(e *flow.Event) bool { return !isSafeToSend(e, write) }) {
		return nil
	}
	base, object := diff.ArgSyntax(0), diff.ArgSyntax(0)
	if snapshot != nil {
		base, object = f.CallOf(snapshot.Instr).Syntax(), f.CallOf(snapshot.Instr).ArgSyntax(0)
	}
	e := edit.New(pass.Pass, c.Instr.Pos())
	if e == nil || object == nil || !edit.IsPlace(object) || kube.Method(e.Info.TypeOf(object), "DeepCopy") == nil {
		return nil
	}
	copyText := deepCopyOf(e, object)
	stmt, list := e.Statement(base)
	first := firstChange(list, stmt, changes)
	alias := aliasDefinition(e, list, base)
	switch {
	case stmt == nil:
		return nil
	case alias != nil && alias.End() < firstPos(changes) && holdsStill(f, e, write.Object, alias.Rhs[0], alias, stmt):
		e.Replace(alias.Rhs[0], deepCopyOf(e, alias.Rhs[0]))
	case snapshot == nil && !slices.ContainsFunc(changes, func(change *flow.Event) bool { return !flow.Dominates(diff.Instr, change.Instr) }):
		e.Replace(base, copyText)
	case first == nil || !holdsStill(f, e, write.Object, object, first, stmt):
		return nil
	case isSoleDefinition(e, stmt, base, diff.Syntax(), first):
		start, end := e.StartWithComments(stmt), e.EndWithComment(stmt)
		e.InsertBefore(first, e.Between(start, base.Pos())+copyText+e.Between(base.End(), end))
		e.Delete(start, end)
	default:
		name := e.FreshName(first.Pos(), "base", "original")
		e.InsertBefore(first, name+" := "+copyText)
		e.Replace(base, name)
	}
	return e.Fix("Copy the base before the changes")
}

func isSafeToSend(change, write *flow.Event) bool {
	return change.Field.In(kube.Status) == write.API.Status && (write.Patch.Locked || !slices.ContainsFunc(kube.SharedLists, func(l kube.SharedList) bool {
		return change.Field.In(l.Field) && l.In(change.Object.Type())
	}))
}

// aliasDefinition returns the statement of list that declares base, as in original := w, if nothing else uses that name.
func aliasDefinition(e *edit.Editor, list []ast.Stmt, base ast.Expr) *ast.AssignStmt {
	variable := edit.Variable(e.Info, base)
	if _, isName := base.(*ast.Ident); !isName || variable == nil {
		return nil
	}
	_, stmt := e.Definition(variable)
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok || !slices.Contains(list, stmt) || len(edit.Uses(e.Info, e.File, variable)) != 1 {
		return nil
	}
	return assign
}

func deepCopyOf(e *edit.Editor, object ast.Expr) string {
	return e.Text(edit.Operand(object)) + ".DeepCopy()"
}

func firstPos(changes []*flow.Event) token.Pos {
	return slices.MinFunc(changes, func(a, b *flow.Event) int { return cmp.Compare(a.Instr.Pos(), b.Instr.Pos()) }).Instr.Pos()
}

// firstChange returns the statement of list, before last, that holds the first change, or nil if that is elsewhere.
func firstChange(list []ast.Stmt, last ast.Stmt, changes []*flow.Event) ast.Stmt {
	pos := firstPos(changes)
	for _, stmt := range list {
		if stmt.Pos() <= pos && pos < stmt.End() && stmt.Pos() < last.Pos() {
			return stmt
		}
	}
	return nil
}

// holdsStill reports whether expr is the same object, at the same version, from the start of first to last.
func holdsStill(f *flow.Func, e *edit.Editor, object flow.Ref, expr ast.Expr, first, last ast.Stmt) bool {
	variable := edit.Variable(e.Info, expr)
	if variable == nil || !e.MeansTheSameAt(expr, first.Pos()) || e.Assigns(first.Pos(), last.Pos(), variable) {
		return false
	}
	return !slices.ContainsFunc(f.Events(object), func(event *flow.Event) bool {
		pos := event.Instr.Pos()
		return first.Pos() <= pos && pos < last.Pos() && (event.Kind == flow.Read || event.Kind == flow.Write)
	})
}

// isSoleDefinition reports whether stmt only declares the base or the patch, and can do so before first.
func isSoleDefinition(e *edit.Editor, stmt ast.Stmt, base, diff ast.Expr, first ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok || assign.Tok != token.DEFINE || len(assign.Lhs) != 1 || assign.Rhs[0] != base && assign.Rhs[0] != diff {
		return false
	}
	return e.MeansTheSameAt(assign.Rhs[0], first.Pos()) && e.Lookup(assign.Lhs[0].(*ast.Ident).Name, first.Pos()) == nil
}
