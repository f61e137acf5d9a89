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

func (w *Rewriter) funcAt(pos token.Pos) *effect.Func { return w.effects.Func(w.DeclAt(pos)) }

// Effects returns what nodes of one declaration do.
func (w *Rewriter) Effects(nodes ...ast.Node) effect.Set {
	if len(nodes) == 0 {
		return w.effects.Func(w.editor.Decl).Of()
	}
	return w.funcAt(nodes[0].Pos()).Of(nodes...)
}

// Object returns the memory of the object that expr is or points to. It fails unless expr only names it.
func (w *Rewriter) Object(expr ast.Expr) (effect.Location, error) {
	object, ok := w.funcAt(expr.Pos()).Object(expr)
	if !ok || !edit.IsPlace(expr) {
		return object, w.Refuse(expr, "gives the object, which is in no variable")
	}
	return object, nil
}

// OnTheWay returns what may run after from and before node, which follows it in the same declaration.
func (w *Rewriter) OnTheWay(from token.Pos, node ast.Node) effect.Set {
	f := w.funcAt(from)
	return f.Between(from, node.Pos()).Without(w.DeadEnds(from, node)...).Plus(f.Of(w.rerunWithout(from, node)...))
}

// rerunWithout returns the outermost loop or closure that can run node again without passing pos, if there is one.
func (w *Rewriter) rerunWithout(pos token.Pos, node ast.Node) (outermost []ast.Node) {
	if point, ok := node.(Point); ok {
		node = point.stmt
	}
	for _, outer := range w.Around(node) {
		if _, isClosure := outer.(*ast.FuncLit); (isClosure || edit.IsLoop(outer)) && pos < outer.Pos() {
			outermost = []ast.Node{outer}
		}
	}
	return outermost
}

// Later returns what may run after a point, as long as a value lives that was made at origin.
func (w *Rewriter) Later(at Point, origin token.Pos) effect.Set {
	decl := w.DeclAt(at.stmt.Pos())
	postponed := w.rerunWithout(origin, at.stmt)
	ast.Inspect(decl, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.FuncLit, *ast.DeferStmt, *ast.GoStmt:
			if n.End() <= at.Pos() {
				postponed = append(postponed, n)
			}
		}
		return n != nil && n.Pos() < at.Pos()
	})
	return w.effects.Func(decl).Between(at.Pos(), decl.End()).Plus(w.Effects(postponed...))
}

// Busy returns code among the nodes that does more than compute, log and have the given side effects, or nil.
func (w *Rewriter) Busy(allowed kube.Side, nodes ...ast.Node) ast.Node {
	set := w.Effects(nodes...)
	return cmp.Or(set.Doing(kube.AnySide&^allowed), set.WritingOutside(func(l effect.Location) bool {
		return l.IsOwn() && slices.ContainsFunc(nodes, func(n ast.Node) bool { return edit.DeclaredIn(l.Var, n) })
	}))
}

// OnlyLogs reports whether stmt has no effect but on logs and other reports, and control goes on after it.
func (w *Rewriter) OnlyLogs(stmt ast.Stmt) bool {
	switch stmt.(type) {
	case *ast.AssignStmt, *ast.DeclStmt:
		return false
	}
	return w.Busy(kube.Reports, stmt) == nil && w.Exits(stmt) == nil
}

// Logs returns the statements under the nodes that only log.
func (w *Rewriter) Logs(nodes ...ast.Node) (logs []ast.Node) {
	for _, node := range nodes {
		for _, stmt := range edit.Find[*ast.ExprStmt](node) {
			if kube.IsLogging(w.Callee(stmt.X)) && w.OnlyLogs(stmt) || w.Busy(0, stmt) == nil {
				logs = append(logs, stmt)
			}
		}
	}
	return logs
}
