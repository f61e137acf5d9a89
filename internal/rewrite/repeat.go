package rewrite

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Repeatable requires that running code again changes no memory but what is owned, and does nothing else.
func (w *Rewriter) Repeatable(code effect.Set, owned func(effect.Location) bool) error {
	return cmp.Or(
		w.Refuse(code.Doing(kube.Unknown), "may have effects that a retry would repeat"),
		w.Refuse(code.Doing(kube.AnySide), "has an effect that a retry would repeat"),
		w.Refuse(code.WritingOutside(owned), "changes something other than the object, and a retry would repeat that"))
}

// Reruns requires that a retry can run body again after write has failed. It may change its own variables and the given objects.
// It returns what an attempt does before the write.
func (w *Rewriter) Reruns(body *ast.BlockStmt, write *ast.CallExpr, objects ...effect.Location) (effect.Set, error) {
	before := w.OnTheWay(body.Pos(), write).Plus(w.Effects(write)).Besides(write)
	failed := before
	stmt, _ := w.Statement(write)
	if checked, ok := w.CheckedCall(write); ok && w.Leaves(checked.Check.Body.List) {
		failed = failed.Plus(w.Effects(checked.Check.Body))
	} else {
		failed = failed.Plus(w.Effects(stmt).Besides(write)).Plus(w.funcAt(body.Pos()).Between(stmt.End(), body.End()))
	}
	return before, w.Repeatable(failed, func(l effect.Location) bool {
		// An error that is only ever overwritten says how the last attempt went.
		return l.IsOwn() && edit.DeclaredIn(l.Var, body) || slices.ContainsFunc(objects, func(o effect.Location) bool { return l.Var == o.Var && l.Within(o) }) ||
			l.Path == "" && (kube.IsError(l.Var.Type()) && !w.gathers(l, body) || slices.ContainsFunc(objects, func(o effect.Location) bool { return l.Var == o.Var }))
	})
}

func (w *Rewriter) gathers(err effect.Location, body ast.Node) bool {
	return slices.ContainsFunc(edit.Find[*ast.AssignStmt](body), func(assign *ast.AssignStmt) bool {
		return w.Mentions(err.Var, edit.Nodes(assign.Lhs)...) && w.Mentions(err.Var, edit.Nodes(assign.Rhs)...)
	})
}

// A Retry takes the place of some statements, and runs a part of them in a closure.
type Retry struct {
	From, To token.Pos
	Text     string
	Moved    []ast.Stmt   // from further up
	Unused   []*ast.Ident // variables that are declared further up, and that only the closure uses now
	// Repeated is what an attempt does apart from the write, and Owned is the memory that each starts afresh.
	Repeated effect.Set
	Owned    func(effect.Location) bool
}

// Repeat puts a retry in place.
func (w *Rewriter) Repeat(r Retry) error {
	for _, stmt := range r.Moved {
		w.editor.Delete(w.StartWithComments(stmt), w.EndWithComment(stmt))
	}
	for _, id := range r.Unused {
		w.editor.Replace(id, "_")
	}
	w.editor.ReplaceStatements(r.From, r.To, r.Text)
	return w.Repeatable(r.Repeated, r.Owned)
}
