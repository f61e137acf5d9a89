package rewrite

import (
	"cmp"
	"go/ast"
	"go/types"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// RangeOverKeys gives a loop over a map a new clause, which goes through a list of the keys. The body must leave the map alone:
// an entry that it deletes would still get its turn.
func (w *Rewriter) RangeOverKeys(loop *ast.RangeStmt, clause string) error {
	body := w.Effects(loop.Body)
	// No append changes a map, whatever its list shares with that, unless the map is found by way of a list.
	for _, assign := range edit.Find[*ast.AssignStmt](loop.Body) {
		if w.Callee(assign.Rhs[0]) == types.Universe.Lookup("append") && w.Var(assign.Lhs[0]) != nil && edit.IsPlace(loop.X) && edit.Find[*ast.IndexExpr](loop.X) == nil {
			body = body.Without(assign.Lhs[0]).Besides(ast.Unparen(assign.Rhs[0]).(*ast.CallExpr))
		}
	}
	change := cmp.Or(body.Doing(kube.Unknown), body.Interfering(w.Effects(loop.X)))
	if entries, err := w.Object(loop.X); err == nil {
		change = cmp.Or(body.Writing(entries), body.Writing(entries.Plus(effect.Deref)))
	}
	w.editor.ReplaceRange(loop.Key.Pos(), loop.X.End(), clause)
	return w.Refuse(change, "may change the map while the loop runs")
}
