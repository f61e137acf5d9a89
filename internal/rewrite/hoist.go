package rewrite

import (
	"cmp"
	"go/ast"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Hoist moves a branch that leaves the function above some statements, which then no longer run when it is taken.
type Hoist struct {
	Branch *ast.IfStmt
	Above  []ast.Stmt // those right before it
	Faulty int        // how many of them, from the first, are the defect. Only these may return
	// Write, if not nil, is a request among them that is part of the defect, and Mended is the memory that they change for it.
	Write  ast.Node
	Mended []effect.Location
}

// Hoist requires that the statements do nothing but the defect, and that the branch needs nothing of them.
func (w *Rewriter) Hoist(h Hoist) error {
	if h.Branch.Init != nil || h.Branch.Else != nil || !is.A[*ast.ReturnStmt](edit.Last(h.Branch.Body.List)) {
		return w.Refuse(h.Branch, "is a branch that goes on, or has a second part")
	}
	pos, skipped := h.Above[0].Pos(), w.Effects(edit.Nodes(h.Above)...)
	if h.Write != nil {
		skipped = skipped.Without(h.Write)
	}
	for _, mended := range h.Mended {
		skipped = skipped.Except(mended)
	}
	if !w.MeansTheSameAt(h.Branch, pos) {
		return w.Refuse(h.Branch, "uses a variable that the code above it declares")
	}
	if err := cmp.Or(
		w.Refuse(w.Busy(0, h.Branch.Cond), "does more than test"),
		w.Refuse(skipped.Doing(kube.AnySide), "has an effect that would be skipped"),
		w.Refuse(skipped.WritingOutside(effect.Location.IsOwn), "changes memory that outlives the function, and would be skipped"),
		w.Refuse(skipped.Assigning(w.Effects(h.Branch)), "sets what the branch uses"),
		w.Refuse(edit.Last(edit.Nodes(w.Exits(edit.Nodes(h.Above[h.Faulty:])...))), "may end the run for a reason of its own, and would be skipped"),
		w.Refuse(edit.Last(edit.Nodes(edit.Find[*ast.DeferStmt](w.Body(h.Branch)))), "is deferred, and may count on what would be skipped"),
	); err != nil {
		return err
	}
	from, to := w.StartWithComments(h.Branch), w.EndWithComment(h.Branch)
	w.editor.Delete(from, to)
	w.editor.Insert(w.StartWithComments(h.Above[0]), w.Between(from, to)+"\n"+w.Indent(pos))
	return nil
}
